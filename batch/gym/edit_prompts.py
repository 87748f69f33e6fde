"""What the brainstormer and the editor are asked."""

from .edit_replies import MOST_CHANGES

ROUNDS = {
    "tune": "Change only numbers that are in the script. Add and remove no code.",
    "leap": "Any edit is allowed: you may add, remove or rewrite code.",
}
"""The kinds of round, which alternate."""

_SUBJECTS = {
    "blendshape": "the values of the shape keys",
    "geometry": "the procedural geometry",
    "lighting": "the lights",
    "material": "the procedural material",
    "placement": "where the objects stand",
}


def brainstorm_prompt(category: str, kind: str, script: str, number: int, breadth: int) -> str:
    """`number` sets a round's candidates apart, even for a model that always answers alike."""
    return f"""\
This Blender Python script makes the current scene. The goal differs in {_SUBJECTS[category]}.

```python
{script.rstrip()}
```

Compare the renders. Which changes to the script would make the scene look like the goal?
{ROUNDS[kind]} Leave the cameras and the render settings alone.
This is attempt {number} of {breadth}: the higher its number, the bolder it should be.
Answer with a numbered list of at most {MOST_CHANGES} changes, one sentence each, with values."""


def edit_prompt(kind: str, script: str, change: str) -> str:
    return f"""\
Here is a Blender Python script.

```python
{script.rstrip()}
```

Make this one change to it: {change}
{ROUNDS[kind]}

Answer in this form, with enough lines under Before that they occur only once in the script:

Before:
```python
lines copied from the script
```
After:
```python
the lines that replace them
```"""
