package deps

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/lazy"
	"bungyo/internal/repo/toolchain"
)

type python struct{ finder *Finder }

// An environment is where one interpreter finds packages.
type environment struct {
	version string
	sites   []string // then the standard library
}

// environment prefers the project's own to an activated one, and that to the interpreter on PATH.
func (p python) environment(dir string) environment {
	prefix := cmp.Or(p.finder.getenv("VIRTUAL_ENV"), p.finder.getenv("CONDA_PREFIX"))
search:
	for _, above := range ancestors(dir) {
		for _, name := range []string{".venv", "venv", "env"} {
			if exists(p.finder.checkout, above, name, toolchain.VenvMark) {
				prefix = filepath.Join(p.finder.checkout, above, name)
				break search
			}
		}
	}
	return lazy.Once(&p.finder.memo, "python "+prefix, func() environment {
		program := cmp.Or(p.finder.lookPath("python3"), p.finder.lookPath("python"))
		switch {
		case prefix != "":
			return p.installation(prefix, "python3*", true)
		case filepath.Base(filepath.Dir(program)) == "shims":
			return p.installation(p.pyenv(prefixOf(program)), "python3*", true)
		case filepath.Base(program) == "python3" || filepath.Base(program) == "python":
			return p.installation(prefixOf(program), "python3*", true)
		}
		env := p.installation(prefixOf(program), filepath.Base(program), true)
		library := "lib/" + filepath.Base(program)
		// The user's own packages, and Debian's.
		env.sites = append([]string{p.finder.inHome(".local/" + library + "/site-packages"),
			filepath.Join(prefixOf(program), "local", library, "dist-packages"),
			filepath.Join(prefixOf(program), "lib/python3/dist-packages")}, env.sites...)
		return env
	})
}

// pyenv returns the installation that pyenv's shim would run.
func (p python) pyenv(root string) string {
	for _, chosen := range []string{p.finder.getenv("PYENV_VERSION"), read(p.finder.checkout, ".python-version"), read(root, "version")} {
		if fields := strings.Fields(chosen); len(fields) > 0 {
			versions := filepath.Join(root, "versions")
			if found := append(children(versions, fields[0]+".*"), children(versions, fields[0])...); len(found) > 0 {
				return found[len(found)-1]
			}
		}
	}
	return ""
}

// installation reads a prefix and, if that is a virtual environment and base is set, the one it was made from.
func (p python) installation(prefix, library string, base bool) environment {
	var env environment
	for _, dir := range children(filepath.Join(prefix, "lib"), library) {
		// A link of that name may lead to some other directory.
		if site, ok := p.finder.confined(filepath.Join(dir, "site-packages")); ok && filepath.Base(site) == "site-packages" {
			env.sites = append(env.sites, site)
		}
		if standard, ok := p.finder.confined(dir); ok && exists(standard, "os.py") && exists(standard, "importlib") {
			env.sites = append(env.sites, standard)
			header := read(prefix, "include", filepath.Base(dir), "patchlevel.h")
			env.version = cmp.Or(capture(`PY_VERSION\s+"(.*?)"`, header), strings.TrimPrefix(filepath.Base(dir), "python"))
		}
	}
	config := read(prefix, "pyvenv.cfg")
	if config == "" || !base {
		return env
	}
	env.version = capture(`(?m)^version(?:_info)?\s*=\s*(\d+\.\d+(?:\.\d+)?)`, config)
	home := filepath.Dir(strings.TrimSpace(capture(`(?m)^home\s*=(.*)`, config)))
	for _, site := range p.installation(home, "python"+capture(`^(\d+\.\d+)`, env.version), false).sites {
		if exists(site, "os.py") || strings.Contains(config, "include-system-site-packages = true") {
			env.sites = append(env.sites, site)
		}
	}
	return env
}

// A distribution is what pip installs. It may hold modules of other names.
type distribution struct{ name, version, info string }

func (p python) distributions(site string) []distribution {
	return lazy.Once(&p.finder.memo, "distributions "+site, func() []distribution {
		var all []distribution
		for _, info := range children(site, "*-info") {
			parts := append(strings.Split(strings.TrimSuffix(filepath.Base(info), filepath.Ext(info)), "-"), "")
			all = append(all, distribution{parts[0], parts[1], info})
		}
		return all
	})
}

// files returns a line for each file or top-level module of a distribution, each after a newline.
func (p python) files(d distribution) string {
	return lazy.Once(&p.finder.memo, "record "+d.info, func() string {
		return "\n" + cmp.Or(read(d.info, "RECORD"), strings.ReplaceAll(read(d.info, "top_level.txt"), "\n", "/\n"))
	})
}

func (p python) find(dir, spec string) (Package, bool) {
	first, rest, _ := strings.Cut(spec, "/")
	for _, site := range p.environment(dir).sites {
		// dep:requests.adapters is as good as dep:requests/adapters.py.
		for _, module := range []string{first, strings.ReplaceAll(first, ".", "/")} {
			if top, _, _ := strings.Cut(module, "/"); top != "" && (exists(site, top) || exists(site, top+".py")) {
				return p.module(site, path.Join(module, rest)), true
			}
		}
	}
	return Package{}, false
}

func (p python) module(site, rel string) Package {
	if !exists(site, rel) && exists(site, rel+".py") {
		rel += ".py"
	}
	found := Package{Root: site, Rel: rel}
	top, _, _ := strings.Cut(rel, "/")
	all := p.distributions(site)
	// Most modules are named for their distribution. Those of a namespace (google/…) need the longest match.
	wanted := toolchain.Canonical(strings.TrimSuffix(top, ".py"))
	at := slices.IndexFunc(all, func(d distribution) bool { return toolchain.Canonical(d.name) == wanted })
	for name := rel; at < 0 && name != "."; name = path.Dir(name) {
		at = slices.IndexFunc(all, func(d distribution) bool {
			return strings.Contains(p.files(d), "\n"+name+"/") || strings.Contains(p.files(d), "\n"+name+",")
		})
	}
	if at >= 0 {
		found.Name = all[at].name
		found.Version = all[at].version
		found.Ref = "dep:" + strings.TrimSuffix(top, ".py")
		if inside, within := abspath.Relative(p.finder.checkout, site); within && strings.Count(inside, "/") > 3 {
			found.Ref = path.Join(inside, top) // another project of the repository may have another version
		}
	}
	return found
}

func (p python) toolchain(dir string) []Package {
	return []Package{{Name: "python", Version: p.environment(dir).version}}
}
