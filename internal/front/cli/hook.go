package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
)

// hookCommand is the Claude Code plugin's PreToolUse hook, for which exit status 2 denies the call.
func (a *app) hookCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "hook",
		Short:  "Deny a Claude Code edit inside the repository",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			var use struct {
				Input struct {
					File     string `json:"file_path"`
					Notebook string `json:"notebook_path"`
				} `json:"tool_input"`
			}
			if err := json.NewDecoder(a.stdin).Decode(&use); err != nil {
				return usage(fmt.Errorf("reading the hook's input: %w", err))
			}
			a.dir = a.projectDir()
			// Plans and memories are written with the same tools, outside the repository.
			if root := a.root(); root == "" || !liesIn(root, cmp.Or(use.Input.File, use.Input.Notebook)) {
				return nil
			}
			return usage(
				errors.New("direct edits are turned off in this repository. Delegate the change with bungyo's implement tool, then review its diff"),
			)
		},
	}
}

// liesIn reports whether a file, which need not exist, is below a directory by any of their names.
func liesIn(dir, file string) bool {
	top, _ := os.Stat(dir)
	for file, _ = filepath.Abs(file); file != filepath.Dir(file); file = filepath.Dir(file) {
		if resolved, err := filepath.EvalSymlinks(file); err == nil {
			file = resolved
		}
		if info, err := os.Stat(file); err == nil && os.SameFile(top, info) {
			return true
		}
	}
	return false
}
