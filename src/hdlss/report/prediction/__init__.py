"""The pages of ``hdlss predict``: one for all samples, and one for each."""
