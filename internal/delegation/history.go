package delegation

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"bungyo/internal/base/disk"
	"bungyo/internal/event"
	"bungyo/internal/repo/workspace"
)

var errNothingLanded = errors.New("there is no landed change to commit")

// Uncommitted returns the diffs of what Commit would commit, and a tree that holds it.
func (m *Manager) Uncommitted(ctx context.Context) (workspace.Tree, []workspace.FileDiff, error) {
	landed := m.finished(event.StateLanded)
	if len(landed) == 0 {
		return "", nil, errNothingLanded
	}
	span, err := m.options.Repo.Uncommitted(ctx, spansOf(landed))
	if err != nil {
		return "", nil, err
	}
	diffs, err := m.options.Repo.Diff(ctx, span.From, span.To, contextLines)
	return span.To, diffs, err
}

func spansOf(summaries []Summary) (spans []workspace.Span) {
	for _, s := range summaries {
		spans = append(spans, s.span)
	}
	return spans
}

// Commit commits what the user's files have of the landed changes and HEAD lacks, and nothing else.
func (m *Manager) Commit(ctx context.Context, message string) (string, error) {
	landed := m.finished(event.StateLanded)
	if len(landed) == 0 {
		return "", errNothingLanded
	}
	fates, err := m.options.Repo.Survey(ctx, spansOf(landed))
	if err != nil {
		return "", err
	}
	for i, fate := range fates {
		if loss := describeLoss(landed[i].ID, fate); loss != "" && !fate.Committed {
			if err := m.options.Runtime.Emit(event.Warning(loss + ", so that is left out of the commit")); err != nil {
				return "", err
			}
		}
	}
	hash, byHooks, err := m.options.Repo.Commit(ctx, spansOf(landed), message)
	if len(byHooks) == 0 {
		return hash, err
	}
	return hash, m.options.Runtime.Emit(event.Warning("a git hook changed " + list(byHooks) + " after the review; see `git show`"))
}

// Diff returns the session's changes that have landed or are still open, each under its id.
func (m *Manager) Diff(ctx context.Context) (string, error) {
	var out strings.Builder
	for _, s := range m.standing() {
		diff, err := m.diffText(ctx, s.span)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&out, "# %s (%s)\n%s", s.ID, s.State, diff)
	}
	return out.String(), nil
}

// Spans returns the trees that [Manager.Diff] compares.
func (m *Manager) Spans() []workspace.Span { return spansOf(m.standing()) }

// standing returns the delegations with a change that has landed or is still open.
func (m *Manager) standing() []Summary {
	return slices.DeleteFunc(m.Summaries(), func(s Summary) bool {
		return s.State == event.StateDiscarded || s.State == event.StateUndone || s.span.From == s.span.To
	})
}

func (m *Manager) diffText(ctx context.Context, span workspace.Span) (string, error) {
	diffs, err := m.options.Repo.Diff(ctx, span.From, span.To, contextLines)
	var out strings.Builder
	for _, diff := range diffs {
		out.WriteString(diff.Text())
	}
	return m.options.Runtime.Redact(out.String()), err
}

// SaveOpen writes the work of each delegation that is still open to a patch file, and returns the files.
func (m *Manager) SaveOpen(ctx context.Context) ([]string, error) {
	var paths []string
	for _, s := range m.standing() {
		if s.State.Open() {
			path, err := m.savePatch(ctx, s.ID, s.span)
			if err != nil {
				return paths, err
			}
			paths = append(paths, path)
		}
	}
	return paths, nil
}

// savePatch writes a change to the patch file of a delegation.
func (m *Manager) savePatch(ctx context.Context, id string, span workspace.Span) (string, error) {
	patch, err := m.options.Repo.Patch(ctx, span.From, span.To)
	if err != nil {
		return "", err
	}
	path := filepath.Join(m.options.PatchDir, m.options.Name+"-"+id+".patch")
	return path, disk.Replace(path, patch)
}
