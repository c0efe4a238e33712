"""The study's figures, claims and page.

`results` holds what ran and `published` what the sources did and found. `claims` judges the one
against the other, `advice` says when to use DWD, `kinds` draws and tabulates each kind of
experiment, and `document` renders the page.
"""
