package sandbox

import (
	"crypto/sha256"
	"encoding/base64"
	"path/filepath"
	"strings"
	"testing"

	"bungyo/internal/repo/toolchain"
	"bungyo/internal/testkit/testrepo"
)

func TestToxKeepsItsEnvironments(t *testing.T) {
	each(t, mainModes, func(t *testing.T, m mode) {
		r := newRig(t, m, nil)
		r.repo.Write(testrepo.Files{
			".tox/CACHEDIR.TAG": "", ".tox/py/pyvenv.cfg": "", ".tox/py/.tox-info.json": r.repo.Path(".tox/py"),
		})
		r.view.Ignored = []string{".tox"}
		r.passes(`test "$(cat .tox/py/.tox-info.json)" = "$PWD/.tox/py"`)
	})
}

func TestPoetryFindsAnEnvironmentThatItMayChange(t *testing.T) {
	if got := poetryHash("/srv/app"); got != "2uZo5AhP" {
		t.Errorf("the hash is %q", got)
	}
	each(t, confinedModes, func(t *testing.T, m mode) {
		r := newRig(t, m, testrepo.Files{"api/pyproject.toml": "", "api/code": "user's"})
		users := r.home.Path(toolchain.PoetryEnvironments.Path)
		environment := users + "/api-" + poetryHash(r.repo.Path("api")) + "-py3.12"
		r.home.Write(testrepo.Files{
			environment + "/pyvenv.cfg": "",
			environment + "/bin/tool":   "#!/bin/sh\ncat " + quote(r.repo.Path("api/code")) + " " + quote(environment+"/dep"),
			environment + "/dep":        "v1",
		})
		r.copy.Write(testrepo.Files{"api/code": "copy "})
		staysAsItIs(t, users)
		found := `"$POETRY_VIRTUALENVS_PATH"/api-` + poetryHash(r.passes("pwd")+"/api") + "-py3.12"
		r.prints("printf v2 >"+found+"/dep && "+found+"/bin/tool", "copy v2")
		must(t, Reset(r.view.Scratch))
		r.prints(found+"/bin/tool", "copy v1")
	})
}

func TestPreCommitFindsItsHooksButNotTheUsersPatches(t *testing.T) {
	each(t, confinedModes, func(t *testing.T, m mode) {
		r := newRig(t, m, testrepo.Files{".pre-commit-config.yaml": ""})
		users := r.home.Path("moved")
		r.setenv("PRE_COMMIT_HOME=" + users)
		r.home.Write(testrepo.Files{"moved/db.db": users + "/repo1", "moved/repo1/hook": "hook", "moved/patch1": "private"})
		staysAsItIs(t, users)
		r.prints(`cd "${PRE_COMMIT_HOME:-$HOME/.cache/pre-commit}" && cat "$(cat db.db)/hook" && echo >> db.db`, "hook")
		r.fails("cat ~/.cache/pre-commit/patch1 || cat " + quote(users+"/patch1"))
	})
}

func TestUVFindsTheWheelsThatTheProjectNeeds(t *testing.T) {
	each(t, mainModes[1:], func(t *testing.T, m mode) {
		r := newRig(t, m, testrepo.Files{
			"pyproject.toml": "[build-system]\nrequires = ['My-Backend>=1']\n",
			"uv.lock":        "[[package]]\nname = 'six'\nversion = '2'\n",
		})
		r.home.At(".cache/uv/archive-v0").Write(testrepo.Files{
			"backend/my_backend-1.dist-info/METADATA": "Requires-Dist: helper (>=1)\nRequires-Dist: docs; extra == 'docs'\n",
			"helper/helper-1.dist-info/METADATA":      "Requires-Dist: my.backend\n",
			"docs/docs-1.dist-info/METADATA":          "",
			"old/six-1.dist-info/METADATA":            "",
			"six/six-2.dist-info/METADATA":            "",
		})
		const list = `cd "$UV_CACHE_DIR/archive-v0" && cat */*/METADATA >/dev/null && echo *`
		r.prints(list, "backend helper six")
		r.home.Remove(".cache/uv/archive-v0/six")
		must(t, Reset(r.view.Scratch))
		r.prints(list, "backend helper")
	})
}

func TestUVCanLockItsToolDirectoryAndFindsTheUsersTools(t *testing.T) {
	each(t, mainModes, func(t *testing.T, m mode) {
		r := newRig(t, m, nil)
		r.home.At(toolchain.UVTools.Path).Write(testrepo.Files{".lock": "", "ruff/uv-receipt.toml": "ruff"})
		staysAsItIs(t, r.home.Path(toolchain.UVTools.Path))
		r.prints(`cd "$UV_TOOL_DIR" && echo >.lock && mkdir new && cat ruff/uv-receipt.toml`, "ruff")
		r.fails(`echo >"$UV_TOOL_DIR/ruff/uv-receipt.toml"`)
	})
}

func TestCIIsTrueOnlyWhereTheUsersIs(t *testing.T) {
	each(t, everyTier, func(t *testing.T, m mode) {
		newRig(t, m, nil).prints(`printf "$CI"`, "false")
		r := newRig(t, m, nil)
		r.setenv("CI=true")
		r.prints(`printf "$CI"`, "true")
	})
}

// Bun reads each of them before it runs anything.
func TestTheDirectoriesAboveTheCopyCanBeListedAndShowNothingElse(t *testing.T) {
	each(t, mainModes[:2], func(t *testing.T, m mode) {
		r := newRig(t, m, nil)
		r.home.Write(testrepo.Files{"private/notes": ""})
		listing := r.passes(`d=$PWD; while [ -n "$d" ]; do d=${d%/*}; ls "$d/" || exit; done`)
		if strings.Contains(listing, "private") {
			t.Errorf("the user's files are listed:\n%s", listing)
		}
		r.fails("ls " + quote(r.home.Path("private")))
	})
}

func TestADownloadThatUVDidNotTryIsARefusal(t *testing.T) {
	each(t, mainModes, func(t *testing.T, m mode) {
		result, _ := newRig(t, m, nil).run(Command{Line: `printf 'Packages were unavailable because the network\n  was disabled.'; exit 1`})
		if len(result.Refusals) != 1 || result.Refusals[0].Entry != "registries" {
			t.Errorf("the refusals are %v", result.Refusals)
		}
	})
}

func TestPlugAndPlayFindsYarnsCacheAndStaysOutOfTheChange(t *testing.T) {
	each(t, mainModes, func(t *testing.T, m mode) {
		table := `"../.yarn/berry/cache/a.zip"` + "\n" + `"./.yarn/__virtual__/a/2/.yarn/berry/cache/a.zip"` + "\n"
		r := newRig(t, m, testrepo.Files{".pnp.cjs": table})
		r.home.Write(testrepo.Files{".yarn/berry/cache/a.zip": "a"})
		lines := strings.Fields(strings.ReplaceAll(r.passes("cat .pnp.cjs"), `"`, ""))
		virtual := strings.SplitN(lines[1], "/", 6)
		steps := strings.Repeat("../", int(virtual[4][0]-'0')-1)
		r.prints("cat "+lines[0]+" "+steps+virtual[5], "aa")
		if got := r.copy.Read(".pnp.cjs"); got != table {
			t.Errorf("the copy is left with %s", got)
		}
	})
}

func TestSettingsAboveTheCopyAreReadableUnlessTheyHoldCredentials(t *testing.T) {
	each(t, mainModes[1:2], func(t *testing.T, m mode) {
		r := newRig(t, m, nil)
		r.home.Write(testrepo.Files{".yarnrc": "lastUpdateCheck 1", ".yarnrc.yml": "npmAuthToken: X", ".npmrc": "//h/:_auth=X"})
		r.passes("cat " + r.home.Path(".yarnrc"))
		r.fails("cat " + r.home.Path(".yarnrc.yml") + " || cat " + r.home.Path(".npmrc"))
	})
}

func TestYarnReadsTheSettingsAboveTheCopyWithoutTheirCredentials(t *testing.T) {
	each(t, mainModes[1:2], func(t *testing.T, m mode) {
		r := newRig(t, m, testrepo.Files{"yarn.lock": ""})
		r.need("node", "--version")
		r.home.Write(testrepo.Files{".npmrc": "fund=false\n//h/:_authToken=X\n"})
		r.prints(`node -p 'fs.readFileSync(process.argv[1], "utf8")' `+r.home.Path(".npmrc"), "fund=false")
	})
}

func TestTheUsersCMakeBuildBuildsTheCopy(t *testing.T) {
	each(t, mainModes[1:2], func(t *testing.T, m mode) {
		project := "cmake_minimum_required(VERSION 3.10)\nproject(p NONE)\nadd_custom_target(say ALL cmake -E echo said-%s)\n"
		r := newRig(t, m, testrepo.Files{"CMakeLists.txt": strings.Replace(project, "%s", "user", 1)})
		plain := r.home.Path("plain") // make cannot take the rig's colon
		r.repo.Git("clone", "-q", ".", plain)
		r.view.Root = plain
		r.need("cmake", "-S", plain, "-B", filepath.Join(plain, "build"))
		r.view.Ignored = []string{"build"}
		r.copy.Write(testrepo.Files{"CMakeLists.txt": strings.Replace(project, "%s", "copy", 1)})
		if output := r.passes("cmake --build build"); !strings.Contains(output, "said-copy") {
			t.Errorf("the build did not use the copy:\n%s", output)
		}
	})
}

// poetryHash is, as Poetry makes it, the part of an environment's name that stands for the project's directory.
func poetryHash(dir string) string {
	sum := sha256.Sum256([]byte(dir))
	return base64.URLEncoding.EncodeToString(sum[:])[:8]
}
