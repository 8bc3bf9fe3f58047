# `make demo` and `make test` need only Python 3.10 or newer. Both set up .venv first.
PYTHON ?= python3
OLDEST_PYTHON ?= python3.10
VENV ?= .venv
OLDEST_VENV ?= .venv-oldest

# A sourced ROS install brings rclpy, whose dependencies and torch (on a Jetson) are the system's.
VENV_OPTIONS := $(if $(ROS_DISTRO),--system-site-packages)
# ROS's own pytest plugins fail to load in a current pytest. Threads that sleep leave cores to child processes.
PYTEST := env PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 OMP_WAIT_POLICY=PASSIVE

.PHONY: demo test lint test-oldest test-robots

demo: $(VENV)/.installed
	$(VENV)/bin/depth-sr demo --overwrite

test: lint
	$(PYTEST) OMP_NUM_THREADS=1 $(VENV)/bin/python -m pytest -ra --durations=10 -p xdist -n 2 --dist loadfile

lint: $(VENV)/.installed-for-tests
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

# The tests that need no ROS, on the oldest supported versions.
test-oldest: $(OLDEST_VENV)/.installed
	$(PYTEST) PYTHONPATH= $(OLDEST_VENV)/bin/python -m pytest -ra

# The README's install on stand-ins for robots, such as ROBOTS="humble jazzy=/opt/python3.12/bin/python".
test-robots:
	$(PYTHON) scripts/try_robots.py $(ROBOTS)

$(VENV)/bin/python:
	$(PYTHON) -m venv $(VENV_OPTIONS) $(VENV)
	$(VENV)/bin/python -m pip install --quiet 'pip>=23'

$(VENV)/.installed: setup.py setup.cfg | $(VENV)/bin/python
	$(VENV)/bin/python scripts/install_dependencies.py --current-python --quiet --extras ros
	$(VENV)/bin/python -m pip install --quiet --no-deps --editable .
	touch $@

$(VENV)/.installed-for-tests: $(VENV)/.installed
	$(VENV)/bin/python scripts/install_dependencies.py --current-python --quiet --extras forests test lint
	touch $@

$(OLDEST_VENV)/.installed: test/oldest-requirements.txt
	$(OLDEST_PYTHON) -m venv $(OLDEST_VENV)
	$(OLDEST_VENV)/bin/python -m pip install --quiet --requirement $<
	$(OLDEST_VENV)/bin/python -m pip install --quiet --no-deps --editable .
	touch $@
