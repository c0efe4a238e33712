"""The display names of the methods."""

METHOD_NAMES = {
    "dwd": "DWD",
    "dwd_standardized": "Standardised DWD",
    "aligned_dwd": "DWD on aligned batches",
    "weighted_dwd": "Weighted DWD",
    "sparse_dwd": "Sparse DWD",
    "svm": "SVM",
    "svm_unscaled": "Unscaled SVM",
    "svm_hard": "Hard-margin SVM",
    "mdp": "MDP",
    "lasso_logistic": "Lasso logistic",
    "adaboost": "AdaBoost",
    "mean_difference": "Mean difference",
    "ridge_logistic": "Ridge logistic",
    "shrunken_centroids": "Shrunken centroids",
    "diagonal_lda": "Diagonal LDA",
    "rda": "RDA",
    "margin_tree": "Margin tree",
    "forward_selection": "Forward selection",
    "blend": "a blend of the methods",
    "panel": "the panel",
    "bayes": "Bayes",
    "best": "Blend",
}


def get_display_name(name: str) -> str:
    """Return the display name of a method; a user-defined `name` is unchanged."""
    return METHOD_NAMES.get(name, name)
