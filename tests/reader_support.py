"""Helpers of the readers' tests."""


def get_remark_values(data, kind):
    """Return the `values` of each remark of `data` that has this `kind`."""
    return [remark.values for remark in data.remarks if remark.kind == kind]
