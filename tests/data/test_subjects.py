import numpy as np
import pytest

from hdlss.data.dataset import Dataset
from hdlss.data.readers import read_dataset
from hdlss.data.subjects import find_subjects, infer_groups


def simulate_animals(rng, count, size, effect=1.0, genes=200):
    """Noise in which each animal's samples are alike, and the animal of each sample."""
    animal = np.repeat(np.arange(count), size)
    values = effect * rng.normal(size=(count, genes))[animal]
    return values + rng.normal(size=values.shape), animal


def format_cells(numbers, prefix="v"):
    return [f"{prefix}{number}" for number in numbers]


@pytest.mark.parametrize(("count", "size"), [(12, 4), (8, 12), (20, 2)])
def test_find_subjects_by_similarity_despite_label_noise(count, size):
    rng = np.random.default_rng(count)
    values, animal = simulate_animals(rng, count, size, effect=0.5)
    y = animal % 2
    y[[0, size]] = 1, 0
    sheet = {"tank": format_cells(rng.permutation(animal)), "x": format_cells(animal)}
    assert find_subjects(format_cells(y), sheet) is None
    assert find_subjects(format_cells(y), sheet, values) == ("x", sheet["x"])


def test_matched_pairs_are_found_in_counts_of_any_depth():
    rng = np.random.default_rng(0)
    values, animal = simulate_animals(rng, 15, 2)
    counts = rng.poisson(np.exp(3 + values / 2 + rng.normal(size=(30, 1)))).astype(float)
    assert (
        find_subjects(format_cells([0, 1] * 15), {"pair": format_cells(animal)}, counts)[0]
        == "pair"
    )


def test_random_columns_are_not_subjects():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(48, 3)) @ rng.normal(size=(3, 200)) + rng.normal(size=(48, 200))
    sheet = {f"c{i}": format_cells(rng.integers(0, rng.integers(2, 30), 48)) for i in range(40)}
    assert find_subjects(format_cells(np.arange(48) % 2), sheet, values) is None


def test_large_batches_that_hold_all_classes_are_not_subjects():
    values, batch = simulate_animals(np.random.default_rng(0), 5, 10)
    assert find_subjects(format_cells([0, 1] * 25), {"x": format_cells(batch)}, values) is None


def test_read_dataset_infers_groups_unless_disabled(tmp_path):
    values, animal = simulate_animals(np.random.default_rng(0), 12, 4)
    y = animal % 2
    y[[3, 7]] = 1, 0
    ids, matrix, sheet = (
        format_cells(range(48), "s"),
        tmp_path / "noise.csv",
        tmp_path / "sheet.csv",
    )
    rows = (f"g{j},{','.join(map(str, gene))}" for j, gene in enumerate(values.T))
    matrix.write_text("\n".join([f"gene,{','.join(ids)}", *rows]))
    rows = map(",".join, zip(ids, format_cells(animal, "I"), format_cells(y), strict=True))
    sheet.write_text("\n".join(["sample,indiv,health", *rows]))
    data = read_dataset(matrix, sheet, label="health")
    assert data.columns["group"] == format_cells(animal, "I")
    assert [r.values for r in data.remarks if r.kind == "groups"] == [{"column": "indiv"}]
    assert "group" not in read_dataset(matrix, sheet, label="health", group="none").columns


def test_singleton_groups_get_a_warning():
    def remarks(groups):
        columns = {"label": ["a", "b"] * 2, "group": groups}
        return infer_groups(Dataset(np.eye(4), list("wxyz"), list("abcd"), columns)).remarks

    [remark] = remarks(["03-212A", "03-212B", "03-300A", "03-300B"])
    assert remark.warning
    assert remark.kind == "groups_of_one"
    assert "'03-212A' and '03-212B'" in remark.text
    assert "one subject" not in remarks(["P1", "P2", "P3", "P4"])[0].text
    assert remarks(["P1", "P1", "P2", "P3"]) == []


@pytest.mark.parametrize("pattern", ["03-2{}{}", "mouse{}_rep{}", "TCGA-A6-{}-0{}-21R"])
def test_subjects_are_found_in_the_ids_only_if_their_samples_are_alike(pattern):
    def groups(effect):
        values, animal = simulate_animals(np.random.default_rng(0), 12, 3, effect)
        ids = [pattern.format(number, "ABC"[i % 3]) for i, number in enumerate(animal)]
        data = Dataset(values, ids, format_cells(range(200)), {"label": format_cells(animal % 2)})
        return infer_groups(data).columns.get("group")

    assert np.unique(groups(0.5), return_counts=True)[1].tolist() == [3] * 12
    assert groups(0) is None
