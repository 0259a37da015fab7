package delegation

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"bungyo/internal/check"
	"bungyo/internal/secret"
	"bungyo/internal/workspace"
)

// versions returns both versions of each file that the work changes.
func (d *delegation) versions(ctx context.Context) ([]check.FileVersions, error) {
	if d.read.span == (workspace.Span{From: d.Base, To: d.Tree}) {
		return d.read.files, nil
	}
	changes, err := d.Repo.Changes(ctx, d.Base, d.Tree)
	if err != nil {
		return nil, err
	}
	files := make([]check.FileVersions, len(changes))
	for i, c := range changes {
		f := &files[i]
		if f.Path = c.Path; c.Kind != workspace.Added {
			f.Old, err = d.Repo.ReadFile(ctx, d.Base, c.Path)
		}
		if err == nil && c.Kind != workspace.Deleted {
			f.New, err = d.Repo.ReadFile(ctx, d.Tree, c.Path)
		}
		if err != nil {
			return nil, err
		}
	}
	d.read.span, d.read.files = workspace.Span{From: d.Base, To: d.Tree}, files
	return files, nil
}

// objection returns why the work is not fit to be checked, or "".
func (d *delegation) objection(ctx context.Context) (string, error) {
	switch {
	case d.Tree == d.Base:
		return "No file has changed, so the work is not done. Make the change, or ask if there is nothing to change.", nil
	case d.Tree == d.Seen && len(d.Sent) > 0 && len(d.Disputes) == 0:
		return "No file has changed since the review, and no finding is disputed. Fix each finding, or dispute it.", nil
	}
	files, err := d.versions(ctx)
	for _, f := range files {
		if slices.Contains(d.Conflicts, f.Path) && gained(f, "<<<<<<< ") {
			return conflictMessage([]string{f.Path}), nil
		}
		if gained(f, secret.Placeholder) && d.Redact(string(f.Old)) != string(f.Old) {
			return fmt.Sprintf("In %s you replaced a secret with %s, which only stands for it in what you are shown. "+
				"Restore the file with `git checkout`, and edit around those lines.", f.Path, secret.Placeholder), nil
		}
	}
	return "", err
}

func gained(f check.FileVersions, text string) bool {
	return bytes.Count(f.New, []byte(text)) > bytes.Count(f.Old, []byte(text))
}

// flags returns the changes that may make a check easier instead of the code right.
func (d *delegation) flags(ctx context.Context) ([]flag, error) {
	files, err := d.versions(ctx)
	var flags []flag
	for _, weak := range check.Weakened(files, d.Brief.Acceptance, d.Brief.MayChange) {
		f := flag{Text: weak.Path + ": " + weak.Reason}
		if weak.Test != "" {
			f.Text = fmt.Sprintf("%s, %s: %s", weak.Path, weak.Test, weak.Reason)
		}
		if i := slices.IndexFunc(files, func(v check.FileVersions) bool { return v.Path == weak.Path }); i >= 0 {
			f.Content = fmt.Sprintf("%.8x", sha256.Sum256(files[i].New))
		}
		flags = append(flags, f)
	}
	if len(d.Spilled) > 0 {
		flags = append(flags, flag{Text: list(d.Spilled) + ": rewritten by the checks, but outside writes, so that will not land"})
	}
	return flags, err
}

// generated returns the test for a file that is one line in a review. A marker
// that the implementer could have written does not count: it would hide code.
func (d *delegation) generated(ctx context.Context) (func(path string) bool, error) {
	files, err := d.versions(ctx)
	return func(path string) bool {
		i := slices.IndexFunc(files, func(f check.FileVersions) bool { return f.Path == path })
		return i >= 0 && check.Collapsible(files[i])
	}, err
}
