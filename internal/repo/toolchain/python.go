package toolchain

// VenvMark is the file at the top of a Python virtual environment.
const VenvMark = "pyvenv.cfg"

var pyproject = []string{"pyproject.toml"}

// Python is the toolchain of the Python language.
var Python = &Toolchain{
	Extensions:     []string{".py", ".pyi"},
	Manifests:      []string{"pyproject.toml", "setup.py", "requirements.txt"},
	OtherManifests: []string{"setup.cfg", "requirements-dev.txt", "Pipfile"},
	OldestVersion:  VersionSetting{"pyproject.toml", `(?m)^requires-python\s*=\s*["']\s*(?:>=|~=)\s*([\d.]+)`},
	Managers: []Manager{
		{
			Name:      "uv",
			Manifests: pyproject,
			LockFiles: []string{"uv.lock"},
			Install:   "uv sync",
		},
		{
			Name:      "poetry",
			Manifests: pyproject,
			LockFiles: []string{"poetry.lock"},
			Install:   "poetry install",
		},
		{
			Name:      "pdm",
			Manifests: pyproject,
			LockFiles: []string{"pdm.lock"},
			Install:   "pdm install",
		},
		{Name: "pip", Manifests: pyproject, Install: "pip install -e ."},
		{Name: "pip", Manifests: []string{"requirements*.txt"}, Install: "pip install -r " + ManifestPlaceholder},
		{
			Name:      "pipenv",
			Manifests: []string{"Pipfile"},
			LockFiles: []string{"Pipfile.lock"},
			Install:   "pipenv install --dev",
		},
	},
	DevTools: []string{"pytest", "mypy", "ruff", "flake8", "black", "coverage", "pylint", "tox", "pip"},
	Artifacts: []Artifact{
		{Name: ".venv", Kind: Environment},
		{Name: "venv", Kind: Environment, Ambiguous: true},
		{Name: "site-packages", Kind: EnvironmentPackages},
		{Name: ".tox", Kind: ToolState},
		{Name: ".nox", Kind: ToolState},
		{Name: "*.egg-info", Kind: ToolState},
		{Name: "__pycache__", Kind: Disposable},
		{Name: "*.pyc", Kind: Disposable},
		{Name: ".pytest_cache", Kind: Disposable},
		{Name: ".mypy_cache", Kind: Disposable},
		{Name: ".ruff_cache", Kind: Disposable},
		{Name: ".hypothesis", Kind: Disposable},
		{Name: ".coverage", Kind: Disposable},
		{Name: "htmlcov", Kind: Output},
	},
	EnvironmentMarks: []string{VenvMark, "conda-meta"},
	IgnoreMarks:      []string{VenvMark},
	PathRecords:      []string{VenvMark, "direct_url.json", ".tox-info.json"},
	Tests: Tests{
		Names:          []string{`test_.*\.py`, `tests?\.py`, `conftest\.py`},
		DataExtensions: []string{".ambr"},
		Signs: []string{
			"pytest.ini", "conftest.py", "test_*.py", "*_test.py",
			"test*/test_*.py", "test*/*_test.py", "test*/*/test_*.py", "*/tests/test_*.py",
		},
		RunnerSettings: []string{
			`\.?pytest\.(?:ini|toml)`, `tox\.ini`, `noxfile\.py`, `\.coveragerc`,
			`(?:site|user)customize\.py`, `pytest\.py`, `unittest\.py`, // Python loads these before the runner, or in its place
		},
		LinterSettings: []string{`\.?ruff\.toml`, `\.flake8`, `\.?pylintrc`, `\.?mypy\.ini`, `pyrightconfig\.json`},
	},
	Home: Home{
		Installs: []string{
			".pyenv", ".virtualenvs", ".conda/envs", ".local/lib", "Library/Python",
			".local/pipx", ".local/share/pipx", ".local/share/virtualenvs", ".local/share/hatch/env",
			".local/share/uv/python", UVTools.Path,
			".local/share/pypoetry/python", ".local/share/pdm/python", PoetryEnvironments.Path,
		},
		InstallVariables: []string{
			"PYENV_ROOT", "VIRTUAL_ENV", "CONDA_PREFIX", "WORKON_HOME", "PYTHONPATH",
			"UV_PYTHON_INSTALL_DIR", "UV_TOOL_DIR", "PIP_FIND_LINKS", "PIP_CERT", "REQUESTS_CA_BUNDLE",
		},
		Moved: []Place{
			PoetryEnvironments,
			{CacheHome + "/pypoetry", []string{"POETRY_CACHE_DIR"}},
			{poetrySettings, []string{"POETRY_CONFIG_DIR"}},
			PreCommitHome,
		},
		Caches: []Cache{
			{Place: Place{CacheHome + "/pip", []string{"PIP_CACHE_DIR"}}, Opaque: true},
			UVCache,
		},
		ArchiveExtensions: []string{".whl", ".rkyv"}, // uv replaces an index page, and never writes into one
		Settings: []Place{
			{".config/pip/pip.conf", []string{"PIP_CONFIG_FILE"}},
			{Path: ".pip/pip.conf"},
			{".config/uv/uv.toml", []string{"UV_CONFIG_FILE"}},
			{Path: poetrySettings + "/config.toml"},
		},
		SystemSettings: []string{"/etc/pip.conf", "/etc/xdg/pip/pip.conf", "/etc/uv/uv.toml"},
		Registries:     []string{"pypi.org", "files.pythonhosted.org"},
		Inherited:      []string{".python-version"},
		Credentials:    []string{".pypirc", poetrySettings + "/auth.toml"},
		UnattendedEnv: []string{
			"PIP_NO_INPUT=1", "PIP_DISABLE_PIP_VERSION_CHECK=1",
			"UV_LINK_MODE=copy", // uv would try hard links to its cache first, and warn when they fail
		},
		OfflineEnv: []string{
			"PIP_RETRIES=1", // pip names a network failure only when it retries
			"UV_HTTP_RETRIES=0",
			"UV_OFFLINE=1", // uv builds the project again in a copy, and would ask the index about its build backend
		},
		OfflineErrors: []string{"the network was disabled", "Network connectivity is disabled"},
	},
}

var poetrySettings = BySystem(".config", "Library/Application Support") + "/pypoetry"

// The places of [Python] that callers treat in a way of their own.
var (
	// UVCache has far too many unpacked wheels to bring along, and uv takes one that is absent as not downloaded.
	UVCache = Cache{
		Place:    Place{".cache/uv", []string{"UV_CACHE_DIR"}},
		NeededBy: []string{"uv.lock", "uv.toml"},
		Opaque:   true,
		Unneeded: []string{"archive-v*", "builds-v*", "environments-v*", "files-v*", "git-v*", "sdists-v*/**/src"},
	}
	// PoetryEnvironments holds an environment for each project, named after a hash of the project's path.
	PoetryEnvironments = Place{CacheHome + "/pypoetry/virtualenvs", []string{"POETRY_VIRTUALENVS_PATH"}}
	// UVTools holds the tools that uv has installed. uvx writes a lock there, whichever tool it runs.
	UVTools = Place{".local/share/uv/tools", []string{"UV_TOOL_DIR"}}
	// PreCommitHome holds installed hooks, and also patches of the unstaged work in every repository that uses them.
	PreCommitHome = Place{".cache/pre-commit", []string{"PRE_COMMIT_HOME"}}
)

// PythonEnvironments are globs for the environments in the home directory that a project may be installed into.
var PythonEnvironments = []string{
	".local", ".pyenv/versions/*", ".virtualenvs/*", ".local/share/virtualenvs/*", PoetryEnvironments.Path + "/*",
}
