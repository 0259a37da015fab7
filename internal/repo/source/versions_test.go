package source

import (
	"fmt"
	"strings"
	"testing"
)

func expectVersions(t *testing.T, f *Files, paths, want string) {
	t.Helper()
	all, err := f.Versions(t.Context(), strings.Fields(paths))
	var shown []struct{ name, version, ref string }
	for _, p := range all {
		shown = append(shown, struct{ name, version, ref string }{p.Name, p.Version, p.Ref})
	}
	if got := fmt.Sprint(shown); got != want || err != nil {
		t.Errorf("versions for %s are\n%s, %v; want\n%s", paths, got, err, want)
	}
}

func TestGoModules(t *testing.T) {
	top := machine(t, tree{
		"sdk/bin/go":                 "",
		"sdk/VERSION":                "go1.25.3\ntime",
		"sdk/src/net/http/client.go": "package http\ntype Client struct{}\n",
		"home/go/pkg/mod/example.com/!big@v1.2.0/sub/a.go":              "cached",
		"home/go/pkg/mod/example.com/!big@v2.0.0+incompatible/sub/a.go": "newer",
		"home/go/pkg/mod/example.com/fork@v0.3.0/a.go":                  "fork",
		"home/go/pkg/mod/example.com/private@v1.0.0/a.go":               "MARKER",
		"sibling/go.mod": "module example.com/sibling",
		"sibling/a.go":   "sibling",
		"home/go.mod":    "module example.com/home",
		"home/notes":     "MARKER",
		"data/notes":     "MARKER",
		"repo/go.mod": `module m
go 1.22
require (
	example.com/Big v1.2.0
	example.com/old v1.0.0
	example.com/sibling v1.0.0
	example.com/vendored v1.0.0
	example.com/absent v1.0.0
	example.com/home v1.0.0
	example.com/data v1.0.0
)
replace example.com/old => example.com/fork v0.3.0
replace example.com/sibling => ../sibling
replace example.com/home => $TOP/home
replace example.com/data => ../data
`,
		"repo/vendor/example.com/vendored/a.go": "vendored",
		"repo/a.go":                             "package a\nimport (\"net/http\"; \"example.com/Big/sub\"; \"m/own\")\n",
		"repo/tool/go.mod":                      "module tool\ngo 1.25.0\nrequire example.com/Big v2.0.0+incompatible\n",
		"repo/tool/a.go":                        "package a\nimport \"example.com/Big/sub\"\n",
	})
	f := open(top, "repo", "PATH="+top+"/sdk/bin")
	expect(t, f, map[string]string{
		"dep:net/http#Client":                              "type Client struct{}\n",
		"dep:example.com/Big/sub/a.go":                     "cached",
		"dep:example.com/Big@v2.0.0+incompatible/sub/a.go": "newer",
		"dep:example.com/old/a.go":                         "fork",
		"dep:example.com/sibling/a.go":                     "sibling",
		"dep:example.com/vendored/a.go":                    "vendored",
		"dep:Big":                                          "error: as code imports it",
		"dep:example.com/Big/sub/b.go":                     "error: did you mean dep:example.com/Big/sub/a.go?",
		"dep:example.com/absent":                           "error: not an installed dependency",
		"dep:example.com/private/a.go":                     "error: not an installed dependency",
		"dep:example.com/home/notes":                       "error: not an installed dependency",
		"dep:example.com/data/notes":                       "error: not an installed dependency",
		"dep:net/../../../home/notes":                      "error: names no dependency",
		"dep:example.com/Big@v9.0.0/a.go":                  "error: not an installed dependency",
	})
	expectVersions(t, f, "a.go new.go README.md", "[{go 1.25.3 (go.mod: 1.22) } {example.com/Big v1.2.0 dep:example.com/Big}]")
	expectVersions(t, f, "tool/a.go", "[{go 1.25.3 } {example.com/Big v2.0.0+incompatible dep:example.com/Big@v2.0.0+incompatible}]")
}

func TestNodeModulesFromAPrivateCopy(t *testing.T) {
	top := machine(t, tree{
		"node/bin/node":                    "",
		"node/include/node/node_version.h": "#define NODE_MAJOR_VERSION 22\n#define NODE_MINOR_VERSION 1\n#define NODE_PATCH_VERSION 0\n",
		"repo/node_modules/zod":            "-> .pnpm/zod@3.1.0/node_modules/zod",
		"repo/node_modules/.pnpm/zod@3.1.0/node_modules/zod/package.json": `{"version":"3.1.0"}`,
		"repo/node_modules/.pnpm/zod@3.1.0/node_modules/zod/index.js":     "function parse() {}\n",
		"repo/node_modules/.pnpm/zod@3.1.0/node_modules/zod/index.d.ts":   "export declare function parse(): void\n",
		"repo/node_modules/.pnpm/zod@3.1.0/node_modules/zod/.npmrc":       "MARKER",
		"repo/node_modules/@types/node/package.json":                      `{"version":"20.0.0"}`,
		"repo/web/node_modules/zod/package.json":                          `{"version":"4.0.0"}`,
		"repo/web/node_modules/only/a.js":                                 "nested",
		"repo/node_modules/own":                                           "-> ../lib",
		"repo/lib/a.js":                                                   "before",
		"copy/lib/a.js":                                                   "after",
		"repo/node_modules/linked":                                        "-> @/linked",
		"linked/package.json":                                             `{"name":"linked"}`,
		"linked/a.js":                                                     "linked",
		"linked/out":                                                      "-> ../home/notes",
		"repo/node_modules/home":                                          "-> @/home",
		"home/package.json":                                               `{"name":"home"}`,
		"home/notes":                                                      "MARKER",
		"repo/node_modules/data":                                          "-> @/data",
		"data/notes":                                                      "MARKER",
		"repo/deleted.js":                                                 "",
		"copy/a.ts":                                                       "import 'zod/v3'\nimport 'node:fs'\nimport './lib/a'\nimport 'own'\n",
		"copy/package.json":                                               "{}",
		"copy/web/package.json":                                           "{}",
		"copy/web/a.js":                                                   "require('zod')\n",
	})
	f := open(top, "copy", "PATH="+top+"/node/bin")
	expect(t, f, map[string]string{
		"dep:zod/index.js":          "function parse() {}\n",
		"node_modules/zod/index.js": "function parse() {}\n",
		"dep:zod#parse":             "export declare function parse(): void\n",
		"dep:only/a.js":             "nested",
		"dep:linked/a.js":           "linked",
		"node_modules/linked/a.js":  "error: outside",
		"dep:own/a.js":              "after",
		"node_modules/own/a.js":     "after",
		top + "/repo/lib/a.js":      "after",
		"deleted.js":                "error: does not exist",
		"dep:zod/.npmrc":            "error: secret",
		"dep:linked/out":            "error: outside",
		"dep:home/notes":            "error: not an installed",
		"node_modules/home/notes":   "error: outside",
		"dep:data/notes":            "error: not an installed",
		"node_modules/data/notes":   "error: outside",
	})
	expectVersions(
		t,
		f,
		"a.ts web/a.js",
		"[{node 22.1.0 } {@types/node 20.0.0 dep:@types/node} {zod 3.1.0 dep:zod} {zod 4.0.0 web/node_modules/zod}]",
	)
}

func TestNameIsFollowedIntoThePackageThatADependencyTakesItFrom(t *testing.T) {
	const site, modules = "repo/.venv/lib/python3.12/site-packages/", "repo/node_modules/"
	top := machine(t, tree{
		"repo/.venv/pyvenv.cfg":     "version = 3.12.4\n",
		site + "tester/__init__.py": "from _tester.api import expect as raises\nfrom loop import *\n",
		site + "_tester/api.py":     "def expect(): pass\n",
		site + "loop/__init__.py":   "from tester import *\n",

		modules + "suite/dist/index.d.ts":  "export { describe } from '@suite/runner'\nexport * from 'all'\n",
		modules + "suite/globals.d.ts":     "declare const describe: typeof import('suite')['describe']\n",
		modules + "@suite/runner/api.d.ts": "export declare function describe(): void\n",
		modules + "all/index.js":           "export class Spy {\n  reset() {}\n}\n",
	})
	expect(t, open(top, "repo"), map[string]string{
		"dep:tester#raises": "def expect(): pass\n", "dep:tester#absent": "error: found no declaration",
		"dep:suite#describe": "export declare function describe(): void\n", "dep:suite#Spy.reset": "  reset() {}\n",
	})
}

func TestDependencyThatCannotBeReadSaysHowElseToSeeIt(t *testing.T) {
	top := machine(t, tree{"repo/pom.xml": "", "copy/package.json": "{}"})
	expect(t, open(top, "repo"), map[string]string{"dep:org.junit.Assert#fail": "error: javap"})
	expect(t, open(top, "copy"), map[string]string{"dep:added/index.js": "error: only with run"})
}

func TestToolchainNamesTheOldestVersionThatTheProjectSupports(t *testing.T) {
	f := open(machine(t, tree{
		"repo/pom.xml": "<maven.compiler.source>1.8</maven.compiler.source>", "repo/core/pom.xml": "<parent/>",
		"repo/pyproject.toml": "[project]\nrequires-python = \">=3.10,<4\"\n", "repo/Cargo.toml": "[package]\nrust-version = \"1.68\"\n",
	}), "repo")
	expectVersions(
		t,
		f,
		"core/A.java a.py a.rs",
		"[{java (the code must work on 1.8) } {python (the code must work on 3.10) } {rust (the code must work on 1.68) }]",
	)
}

func TestPythonEnvironments(t *testing.T) {
	const site = "/lib/python3.12/site-packages/"
	files := tree{
		"usr/bin/python3":                                         "-> python3.12",
		"usr/bin/python3.12":                                      "",
		"usr/lib/python3.12/os.py":                                "def getcwd(): pass\n",
		"usr/lib/python3.12/importlib/x.py":                       "",
		"usr/lib/python3/dist-packages/yaml/__init__.py":          "system",
		"active" + site + "yaml/__init__.py":                      "active",
		"home/.pyenv/shims/python3":                               "",
		"home/.pyenv/version":                                     "3.12\n",
		"home/.pyenv/versions/3.12.1" + site + "yaml/__init__.py": "pyenv",
		"repo/a.py": "import os, yaml, six\nfrom google.cloud import storage\nfrom . import own\n",
	}
	top := machine(t, files)
	for env, want := range map[string]string{"PATH=/usr/bin": "system", "PATH=/home/.pyenv/shims": "pyenv", "VIRTUAL_ENV=/active": "active", "CONDA_PREFIX=/active": "active"} {
		expect(t, open(top, "repo", strings.Replace(env, "=", "="+top, 1)), map[string]string{"dep:yaml/__init__.py": want})
	}

	files["repo/.venv"] = "-> ../envs/p"
	files["envs/p/pyvenv.cfg"] = "home = $TOP/usr/bin\nversion = 3.12.4\n"
	for name, content := range (tree{
		"yaml/__init__.py": "own", "PyYAML-6.0.dist-info/RECORD": "_yaml/x.so,,\nyaml/__init__.py,,\n", "six.py": "six", "six-1.16.dist-info/RECORD": "six.py,,\n",
		"google/cloud/storage/__init__.py": "", "google_cloud_storage-2.0.dist-info/RECORD": "google/cloud/storage/__init__.py,,\n",
		"google/auth/__init__.py": "", "google_auth-1.0.dist-info/RECORD": "google/auth/__init__.py,,\n",
	}) {
		files["envs/p"+site+name] = content
	}
	top = machine(t, files)
	f := open(top, "repo", "VIRTUAL_ENV="+top+"/active")
	expect(t, f, map[string]string{
		"dep:yaml/__init__.py": "own", "dep:six": "six",
		"dep:os#getcwd": "def getcwd(): pass\n", "dep:sux": "error: not an installed dependency",
	})
	if got := search(t, f, "six", "dep:six"); got != "dep:six.py:1:six" {
		t.Errorf("search finds %s", got)
	}
	expectVersions(t, f, "a.py", "[{python 3.12.4 } {PyYAML 6.0 dep:yaml} {google_cloud_storage 2.0 dep:google} {six 1.16 dep:six}]")
}

func TestCargoCrates(t *testing.T) {
	const registry = "home/.cargo/registry/src/index/"
	locked := func(name, version, source string) string {
		return fmt.Sprintf("[[package]]\nname = %q\nversion = %q\nsource = %q\n", name, version, source)
	}
	top := machine(t, tree{
		"home/.rustup/settings.toml": `default_toolchain = "stable-x"`,
		"repo/rust-toolchain.toml":   "[toolchain]\nchannel = \"1.80\"\n",
		"home/.rustup/toolchains/1.80-x/lib/rustlib/multirust-channel-manifest.toml": "[pkg.cargo]\nversion = \"0.81\"\n[pkg.rustc]\nversion = \"1.80.1 (abc)\"\n",
		registry + "my-log-0.1.0/Cargo.toml":                                         "[package]\nname = \"my-log\"",
		registry + "my-log-0.1.0/src/lib.rs":                                         "pub fn old() {}\n",
		registry + "my-log-0.2.0/Cargo.toml":                                         "[package]\nname = \"my-log\"",
		registry + "my-log-0.2.0/src/lib.rs":                                         "new",
		"home/.cargo/git/checkouts/r-1/abcdef0/tip/Cargo.toml":                       "[package]\nname = \"tip\"",
		"home/.cargo/git/checkouts/r-1/abcdef0/tip/src/lib.rs":                       "git",
		"repo/Cargo.toml":  "[package]\nname = \"app\"\nedition = \"2021\"\n",
		"repo/src/main.rs": "use std::io;\nfn main() { let tip = 1; my_log::old() }\n",
		"repo/Cargo.lock": "[[package]]\nname = \"app\"\nversion = \"0.1.0\"\ndependencies = [\"my-log 0.1.0\"]\n" +
			locked("my-log", "0.1.0", "registry+x") + locked("my-log", "0.2.0", "registry+x") + locked("tip", "1.0.0", "git+x#abcdef0123"),
	})
	f := open(top, "repo")
	expect(t, f, map[string]string{"dep:my_log#old": "pub fn old() {}\n", "dep:my-log@0.2.0/lib.rs": "new", "dep:tip/src/lib.rs": "git"})
	expectVersions(t, f, "src/main.rs", "[{rust 1.80.1 (edition 2021) } {my-log 0.1.0 dep:my-log@0.1.0}]")
}

func TestAToolchainIsTheOneThatAShellWouldRun(t *testing.T) {
	top := machine(t, tree{
		"repo/go.mod": "module m\n", "repo/a.go": "package m\n",
		"decoy/bin/go/README": "", "decoy/VERSION": "go1.1\n",
		"sdk/bin/go": "", "sdk/VERSION": "go1.25.0\n",
	})
	got, err := open(top, "repo", "PATH="+top+"/decoy/bin:"+top+"/sdk/bin").Versions(t.Context(), []string{"a.go"})
	if err != nil || len(got) != 1 || got[0].Version != "1.25.0" {
		t.Errorf("got %v, %v; want go 1.25.0, since a directory is no program", got, err)
	}
}
