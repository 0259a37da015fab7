package furnish

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"bungyo/internal/base/disk"
	"bungyo/internal/repo/toolchain"
)

// redirectScript is loaded into Node. Its argument is a JSON object that maps paths to those that are read instead.
const redirectScript = `const fs = require("fs"), redirects = new Map(Object.entries(%s));
for (const name of ["readFile", "readFileSync"]) {
  const read = fs[name];
  fs[name] = (path, ...rest) => read(redirects.get(path) || path, ...rest);
}
`

// redirectYarn has Yarn read the private home's settings, which hold no credentials, in place of the withheld files
// above the copy. Yarn has no option to pass over those.
func (j *job) redirectYarn(withheld []string) error {
	redirects := map[string]string{}
	for _, path := range withheld {
		if name := filepath.Base(path); slices.Contains(toolchain.NodeInherited, name) {
			redirects[path] = filepath.Join(j.Home, name)
		}
	}
	if len(redirects) == 0 || len(disk.Glob(j.View.Copy, "yarn.lock", "*/yarn.lock")) == 0 {
		return nil
	}
	table, err := json.Marshal(redirects)
	if err != nil {
		return err
	}
	script := j.scratch("redirect.cjs")
	j.Env.Prepend("NODE_OPTIONS", " ", `--require "`+script+`"`)
	err = os.WriteFile(script, fmt.Appendf(nil, redirectScript, table), 0o600)
	j.Show(script)
	return err
}

// relocatePlugAndPlay makes Yarn's table of packages work where the copy has a path of its own. The table names Yarn's
// cache by the way from the checkout. It is put back after the command, so that it never becomes part of a change.
func (j *job) relocatePlugAndPlay(root *os.Root) error {
	if j.Top == j.View.Root {
		return nil
	}
	cache := j.usersCache(toolchain.YarnCache)
	tables, _ := fs.Glob(root.FS(), ".pnp.*") // the pattern is a constant
	for _, name := range tables {
		info, err := root.Lstat(name)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		original, _ := root.ReadFile(name) // Yarn cannot read it either
		from, fromVirtual := plugAndPlayPaths(j.View.Root, cache)
		to, toVirtual := plugAndPlayPaths(j.View.Copy, cache)
		relocated := strings.NewReplacer(from, to, fromVirtual, toVirtual).Replace(string(original))
		if relocated == string(original) {
			continue
		}
		j.PutBack(func() error {
			if !holds(root, name, relocated) {
				return nil // the command has installed again
			}
			return disk.WriteIn(root, name, string(original), info.Mode().Perm())
		})
		if err := disk.WriteIn(root, name, relocated, info.Mode().Perm()); err != nil {
			return err
		}
	}
	return nil
}

// plugAndPlayPaths returns how the table in a project starts a path in the cache, and how it writes that in a virtual
// package's path, where a number stands for the steps up from the project's .yarn directory.
func plugAndPlayPaths(project, cache string) (plain, virtual string) {
	relative, _ := filepath.Rel(project, cache) // both are absolute
	steps := strings.Count(relative, "../")
	return `"` + relative + "/", "/" + strconv.Itoa(steps+1) + "/" + relative[len("../")*steps:] + "/"
}

// holds reports whether name is a regular file with this content.
func holds(root *os.Root, name, content string) bool {
	if info, err := root.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return false
	}
	current, err := root.ReadFile(name)
	return err == nil && string(current) == content
}
