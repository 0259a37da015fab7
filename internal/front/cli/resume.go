package cli

import (
	"github.com/spf13/cobra"

	"bungyo/internal/config"
	"bungyo/internal/front/tui"
	"bungyo/internal/session"
)

func (a *app) resumeCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "resume [SESSION] [ANSWER]",
		Short: "Go on with a session, or answer its question",
		Long: `Go on with a session where it stopped, without paying again for finished requests. Any
further words answer its question or are its next request; "-" reads them from standard input.

SESSION is an id or the start of one, and by default the latest here. The session keeps the
models and limits that flags gave it, unless they are given again, and has its whole budget anew.

On a terminal and with no answer, the session opens interactively; with no SESSION, you pick one.`,
		Example: `  bungyo resume
  bungyo resume "use 5xx and 429 only"
  bungyo resume 3f9c --budget 20`,
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := a.config(cmd)
			if err != nil {
				return a.refuse(flags, err)
			}
			id, words, err := a.splitSession(cfg, args)
			var input session.Input
			if err == nil && len(words) > 0 {
				input, flags.relayed, err = a.request(cmd.Context(), words, false)
			}
			interactive := len(words) == 0 && flags.branch == "" && a.canInteract(flags)
			userPicks := interactive && !flags.latest
			if err == nil && id == "" && !userPicks {
				id, err = a.latestSession(cfg)
			}
			if err != nil {
				return a.refuse(flags, usage(err))
			}
			if interactive {
				return a.interact(cmd.Context(), cfg, tui.Options{Resume: id, Pick: id == ""}, flags)
			}
			return a.headless(cmd.Context(), cfg, id, input, flags)
		},
	}
	flags.registerBranch(cmd)
	flags.register(cmd)
	return cmd
}

// splitSession takes a session's id off the front of the arguments, if one is there.
func (a *app) splitSession(cfg *config.Config, args []string) (id string, rest []string, err error) {
	id, err = a.findSession(cfg, func(archive *session.Archive) (id string, err error) {
		id, rest, err = archive.CutID(args)
		return id, err
	})
	return id, rest, err
}
