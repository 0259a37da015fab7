package delegation

import (
	"cmp"
	"context"

	"bungyo/internal/event"
	"bungyo/internal/repo/check"
	"bungyo/internal/sandbox"
)

// A checker runs checks in one copy. No model could take over a check that must run again, so there is
// always a way back: a renewed copy, and the earlier checks, which may build what this one needs.
type checker struct {
	manager *Manager
	origin  event.Origin
	workdir *workdir
	// out is their $BUNGYO_OUT, or "" if what they leave there is thrown away.
	out string
}

// A checkRun is one run of an acceptance command.
type checkRun struct {
	step       string
	acceptance event.Acceptance
	baseline   *check.Result
}

func (d *delegation) checker() checker {
	return checker{manager: d.manager, origin: d.origin(), workdir: &d.workdir}
}

// run runs one acceptance command in the copy as it is.
func (c checker) run(ctx context.Context, r checkRun) (check.Result, error) {
	options := &c.manager.options
	c.workdir.markChecked()
	defer func() { c.workdir.checkRuns = append(c.workdir.checkRuns, r) }()
	options.Runtime.Show(c.origin, event.Step{Kind: event.Executing, Text: r.step})
	if r.acceptance.Host {
		return c.checkOutside(ctx, r.acceptance, r.baseline)
	}
	result, err := options.Shell.Check(ctx, c, c.origin, r.acceptance, r.baseline)
	return result, cmp.Or(err, options.Runtime.CheckSpace())
}

func (c checker) View() sandbox.View {
	view := c.workdir.copy.View()
	view.Out = c.out
	return view
}

func (c checker) Mark(context.Context) func(context.Context) (bool, error) { return c.rewind }

func (c checker) rewind(ctx context.Context) (bool, error) {
	w := c.workdir
	earlier := w.checkRuns
	if err := w.renew(ctx, w.renewed.From, w.renewed.To); err != nil {
		return false, err
	}
	for _, r := range earlier {
		if _, err := c.run(ctx, r); err != nil {
			return false, err
		}
	}
	w.markChecked()
	return true, nil
}
