package codex

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
	"bungyo/internal/sandbox"
	"bungyo/internal/sandbox/furnish"
)

// permissions returns the settings that give Codex's commands the reach of bungyo's own. They replace any of the
// user's that have the same purpose.
func (c *CLI) permissions(program string, view sandbox.View, writes bool) []string {
	more := []string{installationOf(program)}
	for _, name := range dependencies(view) {
		more = append(more, filepath.Join(view.Root, name))
	}
	reach := c.Sandbox.Reach(view, more, furnish.SecretsBelow(c.Sandbox, view.Root, more))
	access := map[string]string{":minimal": "read", view.Copy: "read"}
	for _, path := range reach.Readable {
		access[path] = "read"
	}
	for _, path := range reach.Hidden {
		access[path] = "deny"
	}
	mode := "read-only"
	if writes {
		mode = "workspace-write"
		access[view.Copy] = "write"
		access[":tmpdir"] = "write"
		access[c.cacheDir()] = "write"
	}
	var entries []string
	for _, path := range slices.Sorted(maps.Keys(access)) {
		entries = append(entries, literal(path)+"="+literal(access[path]))
	}
	return []string{
		`default_permissions="bungyo"`,
		"permissions.bungyo={network={enabled=false},filesystem={" + strings.Join(entries, ",") + "}}",
		// A Codex that is too old for those goes by these, and at least writes nowhere else.
		"sandbox_mode=" + literal(mode),
		"sandbox_workspace_write={network_access=false,exclude_slash_tmp=true,exclude_tmpdir_env_var=false,writable_roots=[" +
			literal(c.cacheDir()) + "]}",
	}
}

// installationOf returns what Codex needs of its own files, since it starts each command through its own program.
func installationOf(program string) string {
	program = abspath.Resolve(program)
	if above, _, found := strings.Cut(program, "/node_modules/"); found {
		return above + "/node_modules"
	}
	top := filepath.Dir(filepath.Dir(program))
	if disk.Exists(top, "codex-package.json") {
		return top
	}
	return program
}
