package workspace

import (
	"fmt"
	"path"
	"strings"
	"time"
)

// Limits; docs/internals/private-copy.md states them.
const (
	maxFileSize    = 64 << 20 // a larger file is in no tree
	maxLooseSize   = 16 << 20 // a larger untracked or ignored file is shown to commands, not copied
	maxFiles       = 500_000
	maxTotalSize   = 8 << 30
	maxChangeFiles = 10_000
	maxChangeSize  = 256 << 20
	maxDiffSize    = 32 << 20  // of text, past which a change is not read for review
	maxCarriedSize = 512 << 20 // of ignored files in one copy

	// A larger untracked file is left out of snapshots once this many have found it rewritten.
	minVolatileSize = 1 << 20
	maxRewrites     = 3

	maxIdleCopies = 4        // of one repository
	maxIdleSize   = 10 << 30 // of all repositories

	day         = 24 * time.Hour
	copyLife    = 14 * day
	recentLife  = 7 * day  // of a tree that nobody asked to keep
	storeLife   = 90 * day // of an unused store that keeps no work
	sweepPeriod = time.Hour
)

func fileTooLarge(name string) error {
	return fmt.Errorf("%s is %w: a change can hold no file over %d MB; delete it, or write it under an ignored path",
		name, ErrTooLarge, maxFileSize>>20)
}

// checkSize refuses files that are too many or too large together, and says where most of them are.
func checkSize(what string, files []file, maxCount int, maxSize int64, remedy string) error {
	var size int64
	for _, f := range files {
		size += f.Size
	}
	if len(files) <= maxCount && size <= maxSize {
		return nil
	}
	weights, heaviest := map[string]int64{}, ""
	for _, f := range files {
		top, _, _ := strings.Cut(path.Dir(f.path), "/")
		weights[top] += f.Size + maxSize/int64(maxCount)
		if weights[top] > weights[heaviest] {
			heaviest = top
		}
	}
	return fmt.Errorf("%s is %w: %d files and %d MB, most of it in %s/, where the limit is %d files and %d MB; %s",
		what, ErrTooLarge, len(files), size>>20, heaviest, maxCount, maxSize>>20, remedy)
}
