package workspace

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"
)

// ProjectID is the same for the clones and work trees that have one origin. It goes by where the user
// cloned from, and not by the history, which any stranger's fork has too.
func (r *Repo) ProjectID() string {
	out, _ := r.checkout.user.run(context.Background(), "config", "--local", "remote.origin.url") // there may be none
	origin := strings.TrimSpace(out)
	switch {
	case origin == "":
		origin = r.commonDir
	case !filepath.IsAbs(origin) && !strings.Contains(origin, ":"):
		origin = filepath.Join(r.Root(), origin)
	}
	origin = strings.TrimSuffix(strings.TrimRight(origin, "/"), ".git")
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.TrimRight(origin, "/"))))
}
