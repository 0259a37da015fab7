package delegation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"bungyo/internal/disk"
	"bungyo/internal/event"
	"bungyo/internal/text"
	"bungyo/internal/workspace"
)

// Undo takes back a landed change: the latest, if id is "".
func (m *Manager) Undo(ctx context.Context, id string) error {
	if landed := m.finished(event.StateLanded); id == "" && len(landed) == 0 {
		return errors.New("there is no landed change to undo")
	} else if id == "" {
		id = landed[len(landed)-1].ID
	}
	d, err := m.take(id)
	if err != nil {
		return err
	}
	defer d.busy.Unlock()
	if d.State != event.StateLanded {
		return fmt.Errorf("%s cannot be undone: its state is %s, not landed", d.ID, d.State)
	}
	changes, err := m.Repo.Undo(context.WithoutCancel(ctx), d.Base, d.Tree)
	if conflict, ok := errors.AsType[*workspace.ConflictError](err); ok {
		path, err := m.savePatch(ctx, d.ID, workspace.Span{From: d.Base, To: d.Tree})
		return cmp.Or(err, fmt.Errorf("%s was not undone, and nothing was written: its lines in %s have been edited since; "+
			"take those edits back first, or revert by hand from %s", d.ID, list(conflict.Paths), path))
	}
	if err != nil {
		return err
	}
	return d.advance(event.StateUndone, stepWait, "", d.origin().From(event.Undone{Files: fileChanges(changes)}))
}

// Commit commits the landed changes that it has not committed before, and nothing else.
func (m *Manager) Commit(ctx context.Context, message string) (string, error) {
	landed := slices.DeleteFunc(m.finished(event.StateLanded), func(s Summary) bool { return s.Committed })
	if len(landed) == 0 {
		return "", errors.New("there is no landed change to commit")
	}
	var spans []workspace.Span
	var subjects []string
	for _, s := range landed {
		spans, subjects = append(spans, s.Span), append(subjects, subject(s.Spec))
	}
	hash, err := m.Repo.Commit(ctx, spans, cmp.Or(strings.TrimSpace(message), strings.Join(subjects, "\n\n")))
	if err != nil {
		return "", err
	}
	var saves []event.Event
	for _, s := range landed {
		d, err := m.take(s.ID)
		if err != nil {
			return hash, err
		}
		d.Committed = true
		saves = d.checkpoint(saves...)
		d.busy.Unlock()
	}
	return hash, m.Emit(saves...)
}

// subject returns a spec's first sentence or, if that is too long for a commit, its first clauses.
func subject(spec string) string {
	const most = 72
	first, _, _ := strings.Cut(strings.TrimLeft(spec, "# \n"), "\n")
	first, _, _ = strings.Cut(first, ". ")
	if first = strings.TrimSuffix(first, "."); len(first) > most {
		if clause := max(strings.LastIndex(first[:most], ", "), strings.LastIndex(first[:most], ": ")); clause > 0 {
			first = first[:clause]
		}
	}
	return text.Line(first, most)
}

// Diff returns the session's changes that have landed or are still open, each under its id.
func (m *Manager) Diff(ctx context.Context) (string, error) {
	var out strings.Builder
	for _, s := range m.Summaries() {
		if s.State == event.StateDiscarded || s.State == event.StateUndone || s.From == s.To {
			continue
		}
		diff, err := m.diffText(ctx, s.Span)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&out, "# %s (%s)\n%s", s.ID, s.State, diff)
	}
	return out.String(), nil
}

func (m *Manager) diffText(ctx context.Context, span workspace.Span) (string, error) {
	diffs, err := m.Repo.Diff(ctx, span.From, span.To, contextLines)
	var out strings.Builder
	for _, diff := range diffs {
		out.WriteString(strings.TrimSuffix(diff.Text, "\n") + "\n")
	}
	return m.Redact(out.String()), err
}

// SaveOpen writes the work of each delegation that is still open to a patch file, and returns the files.
func (m *Manager) SaveOpen(ctx context.Context) ([]string, error) {
	var paths []string
	for _, s := range m.Summaries() {
		if s.State.Open() && s.From != s.To {
			path, err := m.savePatch(ctx, s.ID, s.Span)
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
	patch, err := m.Repo.Patch(ctx, span.From, span.To)
	if err != nil {
		return "", err
	}
	path := filepath.Join(m.PatchDir, m.Name+"-"+id+".patch")
	if err := disk.Replace(path, patch); err != nil {
		return "", err
	}
	return path, nil
}

// Forget says that the orchestrator no longer has the diffs that it was shown, so
// that each open delegation's is shown again before it can land. That holds once
// the events are stored.
func (m *Manager) Forget() []event.Event {
	var saves []event.Event
	for _, s := range m.Summaries() {
		if d, err := m.take(s.ID); err == nil {
			if d.State.Open() {
				d.Seen, d.Page = d.Base, 0
				saves = d.checkpoint(saves...)
			}
			d.busy.Unlock()
		}
	}
	return saves
}
