#!/usr/bin/env python3
"""Times workloads of many shapes, and checks each result against DuckDB's (pip install duckdb)."""

import argparse
import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from kettle_xml import Node, Step, fields, job, step, transformation
from site_under_test import POSTGRES, PSQL
from slow_link import slow_link

DATABASE = f"samovar_shapes_{os.getpid()}"
ORDER = "id:Integer customer:Integer city:String price:BigNumber:0.00 day:Date:yyyy-MM-dd"
ORDERS = """SELECT i id, i * 7919 % 100000 customer, ['北京', '上海', '深圳', '成都'][1 + i % 4] || i % 997 city,
    (i * 31 % 50000 / 100)::DECIMAL(18, 2) price, DATE '2020-01-01' + (i % 1000)::INT AS day FROM range({}) r(i)"""
EXACT_ORDERS = "FROM read_csv('in.csv', types = {'price': 'DECIMAL(18, 2)'})"
CUSTOMERS = "SELECT i customer, '客户' || i AS name FROM range(100000) r(i)"


@dataclass
class Shape:
    rows: int
    # The first is run, and writes result.csv.
    files: dict[str, str]
    # The same result from DuckDB.
    expected: str
    # Only then is DuckDB's time worth comparing.
    same_work: bool = True
    before_each_run: str = ""
    prepare: list[str] = field(default_factory=list)


def duckdb(query: str, file: str, options: str = "") -> list[str]:
    return [
        sys.executable,
        "-c",
        "import duckdb, sys; duckdb.sql(sys.argv[1])",
        f"COPY ({query}) TO '{file}' {options}",
    ]


def make(query: str, file: str, options: str = "") -> None:
    subprocess.run(duckdb(query, file, options), check=True)


def psql(script: str, database: str = DATABASE) -> None:
    subprocess.run([*PSQL, database], input=script.encode(), env=POSTGRES, check=True)


def read(file: str, spelled: str, encoding: str = "UTF-8") -> Step:
    columns = {"field": fields(spelled)}
    return step("CsvInput", name=file, filename=file, separator=",", header="Y", encoding=encoding, fields=columns)


def write(spelled: str, append: str = "N") -> Step:
    masked = [{"format": "0", **it} if it["type"] == "Integer" else it for it in fields(spelled)]
    file: Node = {"name": "result", "extention": "csv", "append": append}
    return step("TextFileOutput", separator=",", format="UNIX", encoding="UTF-8", file=file, fields={"field": masked})


def connection(port: int) -> Step:
    place: Step = {"server": POSTGRES["PGHOST"], "port": port, "database": DATABASE, "username": POSTGRES["PGUSER"]}
    return {"name": "db", "type": "POSTGRESQL", "access": "Native", **place}


def wide(rows: int) -> Shape:
    kinds = [("i + {}", "Integer"), ("'text ' || (i + {}) % 1000", "String")] * 100
    columns = ", ".join(f"{value.format(n)} c{n}" for n, (value, _) in enumerate(kinds))
    make(f"SELECT {columns} FROM range({rows // 10}) r(i)", "in.csv")
    spelled = " ".join(f"c{n}:{kind}" for n, (_, kind) in enumerate(kinds))
    return Shape(rows // 10, {"main.ktr": transformation([read("in.csv", spelled), write(spelled)])}, "FROM 'in.csv'")


def gbk(rows: int) -> Shape:
    make(ORDERS.format(rows), "in.csv")
    # Line by line, since a child's peak of memory starts at this process's.
    with open("in.csv", encoding="utf-8") as lines, open("gbk.csv", "w", encoding="gbk") as converted:
        converted.writelines(lines)
    return Shape(rows, {"main.ktr": transformation([read("gbk.csv", ORDER, "GBK"), write(ORDER)])}, EXACT_ORDERS)


def big_numbers(rows: int) -> Shape:
    make(ORDERS.format(rows), "in.csv")
    formulas = [("square", "MULTIPLY", "price", "price"), ("total", "ADD", "square", "price")]
    tags = ("field_name", "calc_type", "field_a", "field_b")
    calculations = [{**dict(zip(tags, formula, strict=True)), "value_type": "BigNumber"} for formula in formulas]
    chain = [read("in.csv", ORDER), step("Calculator", calculation=calculations)]
    expected = f"SELECT id, price * price + price FROM ({EXACT_ORDERS})"
    return Shape(rows, {"main.ktr": transformation([*chain, write("id:Integer total:BigNumber:0.0000")])}, expected)


def merge_join(rows: int) -> Shape:
    make(ORDERS.format(rows) + " ORDER BY customer", "in.csv")
    make(CUSTOMERS, "customers.csv")
    key = {"key": "customer"}
    join = step("MergeJoin", join_type="INNER", step1="in.csv", step2="customers.csv", keys_1=key, keys_2=key)
    orders = [read("in.csv", ORDER), join, write("id:Integer city:String name:String")]
    document = transformation(orders, [read("customers.csv", "customer:Integer name:String"), join])
    return Shape(
        rows, {"main.ktr": document}, "SELECT id, city, name FROM 'in.csv' JOIN 'customers.csv' USING (customer)"
    )


def dimension(rows: int) -> Shape:
    """Of the members that arrive, a tenth are new and a tenth have changed."""
    count = rows // 10
    make(f"SELECT i id, '客户' || i || if(i % 10 = 1, '!', '') AS name FROM range({count}) r(i)", "in.csv")
    table = f"""SET client_min_messages = warning; DROP TABLE IF EXISTS members;
        CREATE TABLE members (tk BIGINT PRIMARY KEY, version INT, since TIMESTAMP, until TIMESTAMP,
        id BIGINT, name TEXT);
        INSERT INTO members SELECT i + 1, 1, '1900-01-01', '2199-12-31 23:59:59.999', i, '客户' || i
        FROM generate_series(0, {count - 1}) i WHERE i % 10 > 0; CREATE INDEX ON members (id); ANALYZE members;"""
    columns: Node = {
        "key": {"name": "id", "lookup": "id"},
        "date": {"from": "since", "to": "until"},
        "field": {"name": "name", "lookup": "name", "update": "Insert"},
        "return": {"name": "tk", "creation_method": "tablemax", "version": "version"},
    }
    keep = step("DimensionLookup", connection="db", table="members", update="Y", commit=1000, fields=columns)
    chain = [read("in.csv", "id:Integer name:String"), {**keep, "min_year": 1900, "max_year": 2199}]
    document = transformation([*chain, write("id:Integer tk:Integer")], connection=connection(int(POSTGRES["PGPORT"])))
    expected = f"SELECT id, if(id % 10 > 1, id + 1, {count} + 1 + id // 10 * 2 + id % 10) FROM 'in.csv'"
    return Shape(count, {"main.ktr": document}, expected, same_work=False, before_each_run=table)


def far_lookup(rows: int) -> Shape:
    make(ORDERS.format(rows), "in.csv")
    make(CUSTOMERS, "customers.csv")
    psql("CREATE TABLE customers (customer BIGINT PRIMARY KEY, name TEXT)")
    psql("\\copy customers FROM customers.csv CSV HEADER")
    key, value = {"name": "customer", "field": "customer", "condition": "="}, {"name": "name", "type": "String"}
    look_up = step("DBLookup", connection="db", cache="N", lookup={"table": "customers", "key": key, "value": value})
    far = connection(slow_link(POSTGRES["PGHOST"], int(POSTGRES["PGPORT"]), 0.005))
    document = transformation([read("in.csv", ORDER), look_up, write("id:Integer name:String")], connection=far)
    return Shape(
        rows, {"main.ktr": document}, "SELECT id, name FROM 'in.csv' JOIN 'customers.csv' USING (customer)", False
    )


def json_input(rows: int) -> Shape:
    make(ORDERS.format(rows), "in.json", "(ARRAY)")
    paths = [{**it, "path": f"$[*].{it['name']}"} for it in fields(ORDER)]
    source = step("JsonInput", file={"name": "in.json"}, fields={"field": paths})
    expected = "SELECT * REPLACE (price::DECIMAL(18, 2) AS price) FROM 'in.json'"
    return Shape(rows, {"main.ktr": transformation([source, write(ORDER)])}, expected)


def excel_input(rows: int) -> Shape:
    make(ORDERS.format(rows // 5), "in.csv")
    book = step("TypeExitExcelWriterStep", header="Y", file={"name": "in", "extention": "xlsx", "sheetname": "s"})
    source = step("ExcelInput", header="Y", file={"name": "in.xlsx"}, fields={"field": fields(ORDER)})
    files = {
        "main.ktr": transformation([source, write(ORDER)]),
        "book.ktr": transformation([read("in.csv", ORDER), book]),
    }
    return Shape(rows // 5, files, "FROM read_csv('in.csv', all_varchar = true)", False, prepare=["book.ktr"])


def calls(rows: int) -> Shape:
    count = rows // 100
    make(f"FROM range({count})", "in.csv")
    parameter: Node = {"parameter": {"name": "N", "stream_name": "n"}, "pass_all_parameters": "Y"}
    each = step(
        "TRANS", name="each", filename="each.ktr", exec_per_row="Y", params_from_previous="Y", parameters=parameter
    )
    number = step("GetVariable", fields={"field": {"name": "n", "variable": "${N}", "type": "Integer"}})
    declared: Node = {"name": "each", "parameters": {"parameter": {"name": "N"}}}
    files = {
        "main.kjb": job(step("TRANS", filename="list.ktr"), each),
        "list.ktr": transformation([read("in.csv", "n:String"), step("RowsToResult")]),
        "each.ktr": transformation([number, write("n:Integer", append="Y")], info=declared),
    }
    return Shape(count, files, "FROM 'in.csv'", same_work=False)


SHAPES: list[Callable[[int], Shape]] = [
    wide,
    gbk,
    big_numbers,
    merge_join,
    dimension,
    far_lookup,
    json_input,
    excel_input,
    calls,
]


def timed(command: list[str]) -> tuple[float, float]:
    """Seconds, and the peak in MiB."""
    began = time.perf_counter()
    with open("log", "wb") as log:
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=log, stderr=log).pid, 0)
    if status:
        sys.exit(Path("log").read_text("utf-8")[-2000:])
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def digest(file: str) -> int:
    with open(file, "rb") as lines:
        return sum(map(hash, lines))


def measure(binary: str, shape: Shape, runs: int) -> str:
    for name, content in shape.files.items():
        Path(name).write_text(content, "utf-8")
    for name in shape.prepare:
        timed([binary, "run", name])
    ours, theirs = [], []
    for _ in range(runs):
        Path("result.csv").unlink(missing_ok=True)
        psql(shape.before_each_run)
        ours.append(timed([binary, "run", next(iter(shape.files))]))
        theirs.append(timed(duckdb(shape.expected, "expected.csv", "(HEADER false)"))[0])
    seconds, peak = (statistics.median(column) for column in zip(*ours, strict=True))
    peer = f"{statistics.median(theirs):8.2f}" if shape.same_work else " " * 8
    verdict = "agree" if digest("result.csv") == digest("expected.csv") else "DIFFER"
    return f"{shape.rows:9} {seconds:8.2f} {peak:6.0f} {peer}  {verdict}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="PGHOST and the like say where PostgreSQL is.")
    parser.add_argument("binary", type=os.path.abspath)
    parser.add_argument("shapes", nargs="*", help=", ".join(shape.__name__ for shape in SHAPES))
    parser.add_argument("--rows", type=int, default=1_000_000, help="the slower shapes take a fraction of them")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a folder to leave the files in, for a profiler")
    arguments = parser.parse_intermixed_args()
    print("shape             rows  seconds    MiB   DuckDB  results")
    psql(f"CREATE DATABASE {DATABASE}", "postgres")
    try:
        with tempfile.TemporaryDirectory() as scratch:
            top = (arguments.keep or Path(scratch)).resolve()
            for shape in (it for it in SHAPES if it.__name__ in arguments.shapes or not arguments.shapes):
                (top / shape.__name__).mkdir(parents=True, exist_ok=True)
                with contextlib.chdir(top / shape.__name__):
                    print(f"{shape.__name__:12} {measure(arguments.binary, shape(arguments.rows), arguments.runs)}")
    finally:
        psql(f"DROP DATABASE {DATABASE} WITH (FORCE)", "postgres")


if __name__ == "__main__":
    main()
