package sandbox

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
)

// showCopy makes the copy writable, and makes its git objects work in it. An earlier command may have planted links
// anywhere in the copy, so all writing goes through an os.Root.
func (j *job) showCopy() error {
	root, err := os.OpenRoot(j.view.Copy)
	if err != nil {
		return fmt.Errorf("the private copy is not a directory: %w", err)
	}
	defer root.Close()
	j.allowWrites(j.top(), j.view.Copy)
	j.borrowObjects(root)
	return nil
}

func (j *job) borrowObjects(root *os.Root) {
	var alternates strings.Builder
	for i, dir := range j.view.Objects {
		dir = abspath.Resolve(dir)
		r := rule{path: dir, access: readable}
		if j.support.Tier == Full && abspath.Within(j.view.Root, dir) {
			r = rule{"/run/bungyo/objects/" + strconv.Itoa(i), readable, []string{dir}}
		}
		j.rules = append(j.rules, r)
		alternates.WriteString(r.path + "\n")
	}
	if alternates.Len() > 0 && disk.IsPlainDir(root, ".git/objects") {
		// If a command has damaged the copy's .git, git says so; other commands must still run.
		_ = disk.WriteIn(root, ".git/objects/info/alternates", alternates.String(), 0o644)
	}
}
