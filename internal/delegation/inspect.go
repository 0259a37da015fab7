package delegation

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"bungyo/internal/base/blob"
	"bungyo/internal/delegation/brief"
	"bungyo/internal/repo/charset"
	"bungyo/internal/repo/check"
	"bungyo/internal/repo/toolchain"
	"bungyo/internal/repo/workspace"
	"bungyo/internal/secret"
)

// versions returns both versions of each file that the work changes.
func (d *delegation) versions(ctx context.Context) ([]check.FileVersions, error) {
	span := d.rec.span()
	if d.cached.span == span {
		return d.cached.files, nil
	}
	changes, err := d.changes(ctx)
	if err != nil {
		return nil, err
	}
	files := make([]check.FileVersions, len(changes))
	for i, c := range changes {
		f := &files[i]
		f.Path = c.Path
		if c.Kind != workspace.Added {
			f.Old, err = d.repo.ReadFile(ctx, span.From, c.Path)
		}
		if err == nil && c.Kind != workspace.Deleted {
			f.New, err = d.repo.ReadFile(ctx, span.To, c.Path)
		}
		if err != nil {
			return nil, err
		}
	}
	d.cached.span = span
	d.cached.files = files
	return files, nil
}

// objection tells the implementer why the work is not fit to be checked, or is "".
func (d *delegation) objection(ctx context.Context) (string, error) {
	r := &d.rec
	switch {
	case r.Tree == r.Base:
		return "No file has changed, so the work is not done. Make the change, or ask if there is nothing to change.", nil
	case r.Tree == r.Review.Seen && len(r.Feedback.Sent) > 0 && len(r.Feedback.Disputes) == 0:
		return "No file has changed since the review, and no finding is disputed. Fix each finding, or dispute it.", nil
	}
	if err := d.repo.CheckDiffSize(ctx, r.span()); errors.Is(err, workspace.ErrTooLarge) && r.Policy.Reviewed {
		return err.Error(), nil
	}
	files, err := d.versions(ctx)
	var old strings.Builder
	for _, f := range files {
		old.Write(f.Old)
		old.WriteByte('\n')
	}
	oldBlobs := sync.OnceValue(func() []string { return blob.Placeholders(old.String()) })
	for _, f := range files {
		// A command has written such a placeholder in place of the data.
		lostBlobs := slices.DeleteFunc(blob.Placeholders(string(f.New)), func(p string) bool { return slices.Contains(oldBlobs(), p) })
		switch {
		case slices.Contains(r.Conflicts, f.Path) && gained(f, "<<<<<<< "):
			return conflictMessage([]string{f.Path}), nil
		case len(lostBlobs) > 0:
			return fmt.Sprintf("%s holds %s, which only stands for encoded data in what you are shown. "+
				"Put the data back, with a command that copies it.", f.Path, lostBlobs[0]), nil
		case gained(f, secret.Placeholder) && !d.usesPlaceholder(files):
			return fmt.Sprintf("In %s you replaced a secret with %s, which only stands for it in what you are shown. "+
				"Restore the file with `git checkout`, and edit around those lines.", f.Path, secret.Placeholder), nil
		case d.repo.Secrets().Gained(old.String(), string(f.New)):
			return f.Path + " now holds a value from a secret file or from its stand-in, which must not land. " +
				"Take it out, and have the code read the setting when it runs.", nil
		}
	}
	return "", err
}

// usesPlaceholder reports whether the changed files have the placeholder as text of their own, and no secret that it could stand for.
func (d *delegation) usesPlaceholder(files []check.FileVersions) bool {
	hasText := func(f check.FileVersions) bool {
		return bytes.Contains(f.Old, []byte(secret.Placeholder)) || hasSecretVariable(f)
	}
	hasSecret := func(f check.FileVersions) bool { return d.options.Runtime.Redact(string(f.Old)) != string(f.Old) }
	return slices.ContainsFunc(files, hasText) && !slices.ContainsFunc(files, hasSecret)
}

var (
	secretVariable    = regexp.MustCompile(`[({,\s]secret\s*[,)}:=]`)
	quotedPlaceholder = regexp.MustCompile("[\"'`]" + regexp.QuoteMeta(secret.Placeholder) + "|" +
		regexp.QuoteMeta(secret.Placeholder) + "[\"'`@]")
)

// hasSecretVariable reports whether the placeholder is code in a file, as in keys[secret] or useEffect(load, [secret]).
func hasSecretVariable(f check.FileVersions) bool {
	isCode := toolchain.IsSource(f.Path) && gained(f, secret.Placeholder)
	return isCode && secretVariable.Match(f.New) && !quotedPlaceholder.Match(f.New)
}

func gained(f check.FileVersions, text string) bool {
	return bytes.Count(f.New, []byte(text)) > bytes.Count(f.Old, []byte(text))
}

// flagsOf words the changes that may make a check easier instead of the code right.
func flagsOf(weakened []check.Flag, files []check.FileVersions, spilled []string) []flag {
	var flags []flag
	for _, weak := range weakened {
		f := flag{Text: strings.TrimSuffix(weak.Path+", "+weak.Test, ", ") + ": " + weak.Reason}
		if i := slices.IndexFunc(files, func(v check.FileVersions) bool { return v.Path == weak.Path }); i >= 0 {
			f.Content = fmt.Sprintf("%.8x", sha256.Sum256(files[i].New))
		}
		flags = append(flags, f)
	}
	if len(spilled) > 0 {
		flags = append(flags, flag{Text: list(spilled) + ": rewritten by the checks, but outside writes, so that will not land"})
	}
	return flags
}

// encodingFlags flags the files whose text a command has damaged, as one does that takes every file for UTF-8.
func (d *delegation) encodingFlags(ctx context.Context, files []check.FileVersions) (flags []flag) {
	var paths []string
	for _, f := range files {
		if !charset.Plain(f.New) {
			paths = append(paths, f.Path)
		}
	}
	declared := d.repo.Charsets(ctx, paths...)
	for _, f := range files {
		encoding := declared[f.Path].For(string(f.Old))
		faults := func(content []byte) int { return strings.Count(encoding.Decode(string(content)), charset.Replacement) }
		var damage string
		switch {
		case gained(f, charset.Replacement) && !charset.Plain(f.Old):
			damage = "gains U+FFFD, which a command writes in place of text that it cannot decode"
		case encoding.Name != "" && faults(f.New) > faults(f.Old):
			damage = "gains bytes that are not " + encoding.Name
		case encoding.Name != "" && !d.repo.Storable(ctx, f.Path, f.New):
			damage = "has a character that git's " + encoding.Name + " lacks, so git will refuse to add it"
		}
		if damage != "" {
			flags = append(flags, flag{Text: f.Path + ": " + damage, Content: fmt.Sprintf("%.8x", sha256.Sum256(f.New))})
		}
	}
	return flags
}

// untouched returns the files that writes names, not by a directory or a glob, and the work leaves as they were.
func (d *delegation) untouched(files []check.FileVersions) []string {
	var names []string
	for _, write := range d.rec.Brief.Writes {
		scope := brief.NewScope(d.repo.Root(), []string{write})
		info, err := os.Stat(filepath.Join(d.repo.Dir(), scope[0]))
		isFile := !strings.ContainsAny(write, "*?[{") && !strings.HasSuffix(write, "/")
		if err == nil {
			isFile = !info.IsDir()
		}
		if isFile && !slices.ContainsFunc(files, func(f check.FileVersions) bool { return scope.Allows(f.Path) }) {
			names = append(names, scope[0])
		}
	}
	return names
}
