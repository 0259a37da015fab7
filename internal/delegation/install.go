package delegation

import (
	"context"
	"fmt"
	"os"

	"bungyo/internal/agent"
	"bungyo/internal/agent/tools"
	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/repo/check"
)

// offerInstall asks the user whether to install the dependencies that landed work has added, and adds what came of it
// to the landing's report. With nobody to ask, the landing's warning has named the commands.
func (d *delegation) offerInstall(ctx context.Context, report *agent.Result) error {
	runtime := d.options.Runtime
	if d.rec.State != event.StateLanded || d.options.Ask == nil || d.options.RunOutside == nil {
		return nil
	}
	files, err := d.versions(ctx)
	if err != nil {
		return err
	}
	reason := d.rec.ID + " has landed, and adds a dependency. This installs it in your checkout, with all your access."
	for i, step := range check.Installs(os.DirFS(d.repo.Dir()), files) {
		line := step.Line()
		install := agent.Tool{
			Definition: agent.Definition{Kind: event.Executing, Verb: "running " + line},
			Run: func(ctx context.Context, call agent.Call) (agent.Result, error) {
				return d.manager.runOutside(ctx, call, "", tools.RunArgs{Command: line}, reason, &d.logs)
			},
		}
		key := agent.Key{Turn: d.rec.ID, ID: fmt.Sprint("install", i)}
		result, with, err := runtime.Use(ctx, d.reviewer(), install, agent.Call{Key: key})
		if err != nil {
			return err
		}
		switch {
		case result.IsError: // the user has declined
		case tools.Succeeded(result.Text):
			with = append(with, d.origin().From(event.Notice{Text: "installed the dependencies"}))
		default:
			with = append(with, d.warning("`"+line+"` failed"))
		}
		// The command is on record at once, so that it is not taken for interrupted if the next one is.
		if err := d.emit(with...); err != nil {
			return err
		}
		report.Text += "\nThe user was offered `" + line + "`: " + text.Line(result.Text, 200)
	}
	return nil
}
