"""What Dagster's interface shows of a step: row counts, columns and checks. Never the corpus's text."""

from typing import Any

import dagster as dg
import polars as pl

from claimloop.state.plan import Plan

_SCHEMA, _CALIBRATION = "schema", "calibration"


def table_metadata(plan: Plan, name: str) -> dict[str, Any]:
    """Of the whole table: a monthly step's count is that of all its current months."""
    if name == "results":  # its shard only lists the files
        return {}
    table, parts = ("rows", list(plan.months)) if name == "sources" else (name, plan.current(name))
    if not parts:
        return {}
    columns = plan.study.shards.scan(table, parts[:1]).collect_schema()
    return {
        "dagster/row_count": sum(stamp.rows for part in parts if (stamp := plan.stamp(table, part))),
        "dagster/column_schema": dg.TableSchema(
            [dg.TableColumn(column, str(kind.base_type())) for column, kind in columns.items()]
        ),
    }


def month_metadata(plan: Plan, name: str, month: str) -> dict[str, Any]:
    stamp = plan.stamp(name, month)
    return {"dagster/partition_row_count": stamp.rows} if stamp else {}


def check_specs(name: str) -> list[dg.AssetCheckSpec]:
    checks = {_SCHEMA: "Every row fitted the table's pandera schema when it was written."}
    if name == "claims":
        checks[_CALIBRATION] = "No claim's calibration is flagged or has failed."
    return [dg.AssetCheckSpec(check, asset=name, description=text) for check, text in checks.items()]


def check_results(plan: Plan, name: str) -> list[dg.AssetCheckResult]:
    results = [dg.AssetCheckResult(check_name=_SCHEMA, passed=True)]
    if name == "claims":
        states = plan.study.shards.read(name).select("claim", "state")
        results.append(
            dg.AssetCheckResult(
                check_name=_CALIBRATION,
                passed=states.filter(pl.col("state").is_in(["flagged", "failed"])).is_empty(),
                severity=dg.AssetCheckSeverity.WARN,
                description="; ".join(f"{claim}: {state}" for claim, state in states.iter_rows()),
            )
        )
    return results


def schema_fault(fault: Exception) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(check_name=_SCHEMA, passed=False, description=str(fault))
