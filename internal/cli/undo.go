package cli

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"bungyo/internal/config"
	"bungyo/internal/session"
)

func (a *app) undoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "undo [SESSION | DELEGATION | SESSION/DELEGATION]",
		Short: "Take back a landed change, and nothing else",
		Long: `Take back a landed change: by default the last in this repository. Your own edits since then
are kept. If they touch the same lines, nothing is written.`,
		Example: "  bungyo undo\n  bungyo undo 3f9c/d2",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := a.config(cmd)
			if err != nil {
				return err
			}
			return a.undoLatest(cmd.Context(), cfg, strings.Join(args, ""))
		},
	}
}
