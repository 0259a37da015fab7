package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"bungyo/internal/base/text"
	"bungyo/internal/front/report"
	"bungyo/internal/session"
)

func (a *app) showCommand() *cobra.Command {
	var full bool
	cmd := &cobra.Command{
		Use:   "show [SESSION | DELEGATION | SESSION/DELEGATION]",
		Short: "Print what the implementer knew and did",
		Long: `Print what the orchestrator and the scout read and ran, and all that the implementer was given
and read, with its rounds, checks, findings and cost.
By default that is for this repository's latest session. A prefix of a session's id will do.`,
		Example: "  bungyo show\n  bungyo show d1 --full\n  bungyo show 3f9c/d2",
		Args:    cobra.MaximumNArgs(1),
		RunE: a.archived(func(_ *cobra.Command, args []string, archive *session.Archive) error {
			prefix, delegation := splitTarget(strings.Join(args, ""))
			info, err := archive.Find(prefix)
			if err != nil {
				return usage(err)
			}
			events, err := archive.Record(info.ID, delegation)
			if err != nil {
				return err
			}
			if len(events) == 0 && delegation != "" {
				return usage(noDelegation(archive, info.ID, delegation))
			}
			report.Show(a.stdout, events, full)
			return nil
		}),
	}
	cmd.Flags().BoolVar(&full, "full", false, "print every text whole, and the diffs")
	return cmd
}

func noDelegation(archive *session.Archive, id, delegation string) error {
	has, err := archive.Delegations(id)
	if err != nil {
		return err
	}
	return fmt.Errorf(
		"session %s has no delegation %q; it has %s",
		id,
		text.Line(delegation, 40),
		cmp.Or(text.Line(strings.Join(has, ", "), 200), "none"),
	)
}
