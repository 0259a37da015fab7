package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"bungyo/internal/event"
	"bungyo/internal/report"
	"bungyo/internal/store"
	"bungyo/internal/text"
)

func (a *app) showCommand() *cobra.Command {
	var full bool
	cmd := &cobra.Command{
		Use:   "show [SESSION | DELEGATION | SESSION/DELEGATION]",
		Short: "Print what the implementer knew and did",
		Long: `Print all that the implementer was given and read, with its rounds, checks, findings and cost.
By default that is for this repository's latest session. A prefix of a session's id will do.`,
		Example: "  bungyo show\n  bungyo show d1 --full\n  bungyo show 3f9c/d2",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := a.config(cmd)
			if err != nil {
				return err
			}
			st, err := store.Open(cfg.StateDir)
			if err != nil {
				return err
			}
			defer st.Close()
			prefix, delegation := splitTarget(strings.Join(args, ""))
			info, err := a.findSession(st, prefix)
			if err != nil {
				return usage(err)
			}
			events, err := st.Record(info.ID, delegation)
			if err != nil {
				return err
			}
			if len(events) == 0 && delegation != "" {
				return usage(noDelegation(st, info.ID, delegation))
			}
			report.Show(a.stdout, events, full)
			return nil
		},
	}
	cmd.Flags().BoolVar(&full, "full", false, "print every text whole, and the diffs")
	return cmd
}

// findSession returns the session with this prefix or, for "", this repository's latest.
func (a *app) findSession(st *store.Store, prefix string) (store.Info, error) {
	if prefix != "" {
		return st.Find(prefix)
	}
	if a.root() == "" {
		return store.Info{}, errNoRepository
	}
	latest, err := st.List(a.root(), 1)
	if len(latest) == 0 {
		return store.Info{}, cmp.Or(err, errNoSession)
	}
	return latest[0], nil
}

func noDelegation(st *store.Store, id, delegation string) error {
	briefs, err := st.Events(id, store.Filter{Types: []string{event.Brief{}.Type()}})
	if err != nil {
		return err
	}
	var has []string
	for _, e := range briefs {
		if e.Delegation != "" && !slices.Contains(has, e.Delegation) {
			has = append(has, e.Delegation)
		}
	}
	return fmt.Errorf("session %s has no delegation %q; it has %s", id, text.Line(delegation, 40), cmp.Or(text.Line(strings.Join(has, ", "), 200), "none"))
}
