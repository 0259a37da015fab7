package sandbox

import (
	"cmp"
	"context"
	"maps"
	"time"

	"bungyo/internal/base/envvar"
)

// noTerminal keeps a command that has no terminal from waiting for one.
var noTerminal = envvar.Map{
	"GIT_EDITOR": "true", "GIT_TERMINAL_PROMPT": "0", "GH_PROMPT_DISABLED": "1", "PAGER": "cat", "GIT_PAGER": "cat",
}

// RunOutside runs a command outside the sandbox, with all the user's access and environment. The caller must have
// the user's approval. It runs in the view's copy, which no confined command may use until it is Reset, or in the
// checkout itself if the view has no copy. Its processes end as those of any other command do.
func (s *Sandbox) RunOutside(ctx context.Context, view View, command Command) (Result, error) {
	j := s.newJob(support{Status: Status{Tier: None}}, view, command)
	j.outside = true
	j.grace = 1500 * time.Millisecond // for git to remove its lock files. The user may be waiting to be heard.
	return runInBox(ctx, j)
}

func (j *job) prepareOutside(ctx context.Context) error {
	if j.view.Copy != "" {
		if err := j.prepare(ctx); err != nil {
			return err
		}
	}
	j.env = envvar.Parse(j.options.Env)
	maps.Copy(j.env, noTerminal)
	j.env["PWD"] = cmp.Or(j.view.Copy, j.view.Root)
	return nil
}
