# How much evidence a release needs. Give only what you change: the rest comes from the built-in policy.
# Scores run from 0 to 1, so 0.10 means 10 points.
version: 1

tiers:
  standard:
    # A release passes only when its cases rule out a drop this large. A smaller margin needs many more cases.
    margin: 0.10
    # A drop that is clearly real blocks when it is at least this large. Left out, it is never above the margin.
    # tolerance: 0.05
    # The groups of cases that must not be hurt, even when the average holds: `all`, or a list such as [language].
    critical_segments: all
    # Ids of cases that must get full marks, such as past incidents.
    must_pass: []
