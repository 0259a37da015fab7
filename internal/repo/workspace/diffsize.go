package workspace

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"

	"bungyo/internal/repo/charset"
)

// CheckDiffSize returns [ErrTooLarge] for a change with far more text than a review can hold.
// It holds no file whole, so it is quick and needs little memory.
func (r *Repo) CheckDiffSize(ctx context.Context, span Span) error {
	deltas, err := r.store.deltas(ctx, span.From, span.To, "--find-renames", "--diff-filter=A")
	if err != nil {
		return err
	}
	var size textSize
	err = r.store.git.blobs(ctx, newIDs(deltas), func(i int, blob io.Reader) error {
		const sampleSize = 256 << 10
		sample, err := io.ReadAll(io.LimitReader(blob, sampleSize))
		if text, _ := readable(string(sample), charset.Charset{}); err != nil || len(text) <= len(sample)/2 { // binary, or blobs
			return err
		}
		if _, err = io.Copy(&size, io.MultiReader(bytes.NewReader(sample), blob)); err != nil {
			err = fmt.Errorf("with %s, %w", QuotePath(deltas[i].Path), err)
		}
		return err
	})
	if err != nil {
		return err
	}
	err = r.store.git.pipe(ctx, nil, &size, "diff-tree", "-r", "--patch", "--find-renames", "--diff-filter=MR",
		string(span.From), string(span.To))
	return cmp.Or(size.check(), err)
}

// A textSize counts what is written to it, up to the limit.
type textSize int

func (s *textSize) Write(p []byte) (int, error) {
	*s += textSize(len(p))
	return len(p), s.check()
}

func (s *textSize) check() error {
	if *s <= maxDiffSize {
		return nil
	}
	return fmt.Errorf("the change is %w to review: its diff is over %d MB; keep data and logs under an ignored path, or split the change",
		ErrTooLarge, maxDiffSize>>20)
}
