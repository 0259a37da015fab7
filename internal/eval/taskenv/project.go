package taskenv

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"bungyo/internal/base/disk"
	"bungyo/internal/base/lazy"
	"bungyo/internal/repo/toolchain"
)

// A project is the names under which a repository is published, and so may be installed.
type project struct {
	hasGo        bool
	nodePackages map[string]string // to their directories in the repository
	python       []string          // as distributions are spelled on disk
	downloads    []string          // patterns for its packages in the caches of package managers
}

// Where each package manager keeps a package that is called NAME.
var (
	// Go still needs the go.mod files of other versions, to resolve a dependency that requires one.
	goDownloads = []string{
		"NAME@*", "NAME.v[0-9]*@*", "NAME/v[0-9]*@*", "cache/vcs",
		"cache/download/NAME/@v/*.zip", "cache/download/NAME.v*/@v/*.zip", "cache/download/NAME/v*/@v/*.zip",
	}
	cargoDownloads = []string{"src/*/NAME-[0-9]*.*", "cache/*/NAME-[0-9]*.*", "db/NAME-*", "checkouts/NAME-*"}
)

var assignedName = lazy.Regexp(`(?m)(?:^|[\s(]|rootProject\.)name\s*=\s*["']?([\w.-]+)`)

// readProject reads the manifests among a checkout's files. One that is broken names nothing.
func readProject(root string, files []string) project {
	p := project{nodePackages: map[string]string{}}
	add := func(list *[]string, name string, patterns ...string) {
		for _, pattern := range patterns {
			if filepath.IsLocal(name) {
				*list = append(*list, strings.ReplaceAll(pattern, "NAME", name))
			}
		}
	}
	for _, file := range files {
		content := func() []byte {
			data, _ := os.ReadFile(filepath.Join(root, file))
			return data
		}
		assigned := func() string { return append(assignedName().FindStringSubmatch(string(content())), "", "")[1] }
		type named struct{ Name string }
		var manifest struct {
			Name             string
			Project, Package named
			Tool             struct{ Poetry named }
		}
		switch name := path.Base(file); {
		case toolchain.IsTestFile(file) || isInstalled(file):
		case name == "go.mod":
			prefix, _, _ := module.SplitPathVersion(modfile.ModulePath(content()))
			escaped, _ := module.EscapePath(prefix)
			add(&p.downloads, cmp.Or(escaped, "none"), goDownloads...)
			p.hasGo = true
		case name == "package.json":
			if json.Unmarshal(content(), &manifest) == nil && filepath.IsLocal(manifest.Name) {
				p.nodePackages[manifest.Name] = path.Dir(file)
			}
		case name == "Cargo.toml", name == "pyproject.toml":
			_ = toml.Unmarshal(content(), &manifest)
			add(&p.downloads, manifest.Package.Name, cargoDownloads...)
			add(&p.python, toolchain.Canonical(cmp.Or(manifest.Project.Name, manifest.Tool.Poetry.Name)), "NAME")
		case name == "setup.py", name == "setup.cfg":
			add(&p.python, toolchain.Canonical(assigned()), "NAME")
		case name == "pom.xml":
			add(&p.downloads, artifact(content()), "NAME")
		case strings.HasPrefix(name, "settings.gradle"):
			add(&p.downloads, assigned(), "files-2.1/*/NAME")
		}
	}
	return p
}

// isInstalled reports whether a file lies in a directory of installed packages.
func isInstalled(file string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(dir string) bool {
		return toolchain.ArtifactNamed(dir).Is(toolchain.Packages)
	})
}

func artifact(pom []byte) string {
	var ids struct {
		Group       string `xml:"groupId"`
		ParentGroup string `xml:"parent>groupId"`
		Artifact    string `xml:"artifactId"`
	}
	if xml.Unmarshal(pom, &ids) != nil || ids.Artifact == "" {
		return ""
	}
	return path.Join(strings.ReplaceAll(cmp.Or(ids.Group, ids.ParentGroup), ".", "/"), ids.Artifact)
}

// otherCopies finds the project's own packages among the user's toolchains and downloads.
func (p project) otherCopies(toolchains, downloads []string) (found []string) {
	for _, dir := range downloads {
		found = append(found, glob(dir, p.downloads...)...)
	}
	for _, dir := range toolchains {
		found = append(found, p.inToolchain(dir)...)
	}
	return slices.Compact(slices.Sorted(slices.Values(found)))
}

func (p project) inToolchain(dir string) (found []string) {
	if len(p.python)+len(p.nodePackages) == 0 || dir == "/sys" {
		return nil
	}
	// Version managers keep an installation up to three levels down, as in .nvm/versions/node/v22.
	libs := glob(
		dir,
		"lib",
		"*/lib",
		"versions/*/lib",
		"envs/*/lib",
		"venvs/*/lib",
		"versions/*/*/lib",
		"versions/*/envs/*/lib",
		"installs/*/*/lib",
	)
	for _, lib := range append(libs, dir) {
		for _, site := range append(glob(lib, "python*/*-packages"), glob(filepath.Dir(lib), "*-packages")...) {
			installed, _ := p.inSite(site)
			found = append(found, installed...)
		}
		for name := range p.nodePackages {
			found = append(found, glob(lib, "node_modules/"+name, "node_modules/*/node_modules/"+name)...)
		}
	}
	return found
}

// inEnvironment is inSite for a Python environment.
func (p project) inEnvironment(dir string) (installed, descriptions []string) {
	for _, site := range glob(dir, "lib/python*/site-packages") {
		if strings.HasPrefix(site, dir+"/") { // else it is behind a link, and is not brought in
			i, d := p.inSite(site)
			installed, descriptions = append(installed, i...), append(descriptions, d...)
		}
	}
	return installed, descriptions
}

// inSite returns the project's modules that were copied into a site-packages directory, and its METADATA files.
// What an editable install puts there holds no code, and is not among them.
func (p project) inSite(site string) (installed, descriptions []string) {
	entries, _ := os.ReadDir(site)
	for _, e := range entries {
		name, _, _ := strings.Cut(strings.TrimSuffix(e.Name(), ".py"), "-")
		switch entry := filepath.Join(site, e.Name()); {
		case !slices.Contains(p.python, toolchain.Canonical(name)):
		case path.Ext(entry) != ".dist-info":
			installed = append(installed, entry)
		default:
			descriptions = append(descriptions, glob(entry, "METADATA")...)
			record, _ := os.ReadFile(filepath.Join(entry, "RECORD"))
			for line := range strings.Lines(string(record)) {
				file, _, _ := strings.Cut(line, ",")
				top, _, _ := strings.Cut(file, "/")
				editable := strings.Contains(file, "editable") || path.Ext(file) == ".pth"
				if top == "__pycache__" {
					top = file
				}
				if module := filepath.Join(site, top); filepath.IsLocal(top) && top != e.Name() && !editable && !slices.Contains(installed, module) {
					installed = append(installed, module)
				}
			}
		}
	}
	return installed, descriptions
}

// glob returns what matches below dir, with links resolved.
func glob(dir string, patterns ...string) (paths []string) {
	for _, match := range disk.Glob(dir, patterns...) {
		if resolved, err := filepath.EvalSymlinks(match); err == nil {
			paths = append(paths, resolved)
		}
	}
	return paths
}
