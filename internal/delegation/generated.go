package delegation

import (
	"context"
	"errors"
	"slices"
	"strings"

	"bungyo/internal/agent"
	"bungyo/internal/agent/tools"
	"bungyo/internal/base/text"
	"bungyo/internal/repo/check"
	"bungyo/internal/repo/toolchain"
	"bungyo/internal/repo/workspace"
)

const (
	// A shorter diff costs less to read than its generator does to run again.
	minGeneratedDiff = 2 << 10
	// The reviewer is shown a generator's whole command, so that nothing can hide in it.
	maxGeneratorCommand = 200
	maxGenerators       = 4
)

// looksGenerated only picks the files that are worth an attempt to reproduce. It never hides one.
func looksGenerated(d workspace.FileDiff) bool {
	return !toolchain.IsLockFile(d.Path) && check.Generated(d.Path, []byte(d.New))
}

func isQuotable(command string) bool {
	return len(command) <= maxGeneratorCommand && !strings.Contains(command, "\n")
}

// noteGenerator remembers a command that has changed the work, if it may be a generator.
func (d *delegation) noteGenerator(ctx context.Context, before workspace.Tree, command string) error {
	// Work that is too large is refused when it is handed in.
	if !isQuotable(command) || d.repo.CheckDiffSize(ctx, workspace.Span{From: before, To: d.rec.Tree}) != nil {
		return nil
	}
	diffs, err := d.repo.Diff(ctx, before, d.rec.Tree, contextLines)
	if slices.ContainsFunc(diffs, looksGenerated) {
		latest := text.Union([]string{command}, d.rec.Generators)
		d.rec.Generators = latest[:min(len(latest), maxGenerators)]
	}
	return err
}

// reproduce finds out which files no model wrote. It deletes the likely ones, and tries each of the implementer's
// generators and each check alone. It returns the command for each file that comes back the same.
func (d *delegation) reproduce(ctx context.Context, diffs []workspace.FileDiff) (map[string]string, error) {
	var missing []string
	for _, diff := range diffs {
		if len(diff.Hunks) >= minGeneratedDiff && looksGenerated(diff) {
			missing = append(missing, diff.Path)
		}
	}
	if len(missing) == 0 {
		return nil, nil
	}
	without, err := d.repo.Without(ctx, d.rec.Tree, missing)
	if err != nil {
		return nil, err
	}
	commands := d.rec.Generators
	for _, a := range d.rec.Brief.Acceptance {
		if isQuotable(a.Command) {
			commands = text.Union(commands, []string{a.Command})
		}
	}
	generators := map[string]string{}
	for _, command := range commands {
		differing, err := d.differencesAfter(ctx, without, command)
		if _, refused := errors.AsType[agent.Mistake](err); refused || errors.Is(err, workspace.ErrTooLarge) {
			continue
		}
		if err != nil {
			return nil, err
		}
		missing = slices.DeleteFunc(missing, func(path string) bool {
			if !slices.ContainsFunc(differing, func(c workspace.Change) bool { return c.Path == path }) {
				generators[path] = command
			}
			return generators[path] != ""
		})
		if len(missing) == 0 {
			break
		}
	}
	return generators, nil
}

// differencesAfter runs a command in a fresh copy of a tree, and returns how that then differs from the work.
func (d *delegation) differencesAfter(ctx context.Context, start workspace.Tree, command string) ([]workspace.Change, error) {
	private, err := d.manager.acquire(ctx, start)
	if err != nil {
		return nil, err
	}
	defer private.Release()
	if _, err := d.options.Shell.Run(ctx, private, d.reviewer(), tools.RunArgs{Command: command}, &tools.Logs{}); err != nil {
		return nil, err
	}
	return d.manager.changesIn(ctx, private, d.rec.Tree)
}
