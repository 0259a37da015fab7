package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"bungyo/internal/base/abspath"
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
			file, err := filepath.Abs(cmp.Or(use.Input.File, use.Input.Notebook))
			// Plans and memories are written with the same tools, outside the repository.
			if root := a.root(); root == "" || !abspath.Within(root, abspath.Resolve(file)) {
				return err
			}
			const remedy = "Delegate the change with bungyo's implement tool, then review its diff"
			return usage(errors.New("direct edits are turned off in this repository. " + remedy))
		},
	}
}
