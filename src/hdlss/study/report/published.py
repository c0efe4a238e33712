"""The figures that the sources report."""

DIMENSIONS = (10, 40, 100, 400, 1600)

# Mean test errors of the review's Figures 3 to 5, from its author's saved results.
_ERRORS = {
    "gaussian": {
        "mdp": (0.023, 0.288, 0.109, 0.093, 0.233),
        "lasso_logistic": (0.022, 0.018, 0.018, 0.017, 0.017),
        "svm": (0.058, 0.131, 0.278, 0.386, 0.435),
        "dwd": (0.013, 0.022, 0.032, 0.080, 0.234),
        "adaboost": (0.033, 0.019, 0.022, 0.016, 0.015),
    },
    "outliers": {
        "mdp": (0.361, 0.446, 0.401, 0.373, 0.350),
        "lasso_logistic": (0.445, 0.500, 0.461, 0.530, 0.536),
        "svm": (0.514, 0.469, 0.507, 0.483, 0.495),
        "dwd": (0.550, 0.550, 0.550, 0.550, 0.550),
        "adaboost": (0.877, 0.815, 0.562, 0.580, 0.557),
    },
    "spheres": {
        "mdp": (0.500, 0.500, 0.500, 0.500, 0.500),
        "lasso_logistic": (0.275, 0.306, 0.322, 0.374, 0.384),
        "svm": (0.076, 0.214, 0.343, 0.445, 0.495),
        "dwd": (0.340, 0.321, 0.336, 0.436, 0.492),
        "adaboost": (0.041, 0.009, 0.012, 0.043, 0.245),
    },
}
REVIEW_ERRORS = {
    experiment: {method: dict(zip(DIMENSIONS, row, strict=True)) for method, row in rows.items()}
    for experiment, rows in _ERRORS.items()
}

# Figure 18.1 of Hastie, Tibshirani and Friedman, by the number of features.
RIDGE_GRID = (0.001, 100, 1000)
RIDGE_BEST = {20: 0.001, 100: 100, 1000: 1000}
RIDGE_FREEDOM = {20: 20, 100: 35, 1000: 43}
RIDGE_SIGNIFICANT = {20: 9, 100: 33, 1000: 331}
RIDGE_MEANS = {"freedom": RIDGE_FREEDOM, "significant": RIDGE_SIGNIFICANT}

# Their section 18.2.
SRBCT_LDA_ERRORS = 5
SRBCT_THRESHOLD = 4.34
SRBCT_GENES = 43
