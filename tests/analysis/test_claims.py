from math import nan

import pandas as pd

from analysis.claims import Claim, graded, write_claims


def test_verdicts_follow_their_thresholds():
    verdicts = [graded(estimate, 0.8, 0.3) for estimate in (0.8, 0.79, 0.3, 0.29, nan)]
    assert verdicts == ["holds", "partly", "partly", "does not hold", "not measured"]


def test_the_page_says_what_the_table_says(tmp_path):
    claims = [
        Claim("a", "A | B", "Share", "At least 0.8", "holds", 0.9, 0.555, 0.9975, "0-9"),
        Claim("b", "C", "Share", "At least 0.8"),
    ]
    write_claims(claims, tmp_path, "# Title")
    table = pd.read_csv(tmp_path / "claims.csv")
    assert table["verdict"].tolist() == ["holds", "not measured"]
    assert table["estimate"].isna().tolist() == [False, True]
    assert (
        r"| A \| B | **holds** | Share: 0.90 (0.56 to 1.00). | 0-9 |" in (tmp_path / "README.md").read_text()
    )
