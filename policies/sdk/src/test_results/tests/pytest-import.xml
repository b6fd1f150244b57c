<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="1" failures="0" skipped="0" tests="1" time="0.220" timestamp="2026-12-26T08:02:44.489975+00:00" hostname="host"><testcase classname="" name="tests.test_a" file="tests/test_a.py" time="0.000"><error message="collection failure">ImportError while importing test module '/project/tests/test_a.py'.
Hint: make sure your test modules/packages have valid Python names.
Traceback:
/opt/lib/python3.11/importlib/__init__.py:126: in import_module
    return _bootstrap._gcd_import(name[level:], package, level)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
tests/test_a.py:1: in &lt;module&gt;
    from calc import mul
E   ImportError: cannot import name 'mul' from 'calc' (/project/calc.py)</error></testcase></testsuite></testsuites>