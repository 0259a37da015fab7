package doctor

import (
	"os/exec"

	"bungyo/internal/base/disk"
	"bungyo/internal/base/envvar"
	"bungyo/internal/base/shell"
)

// Browser returns the command of the user's browser, or "" if none is installed.
func Browser(env []string) string {
	home := envvar.Get(env, "HOME")
	const playwright = "/ms-playwright/chromium*/chrome-*/*headless?shell"
	candidates := disk.Glob(home, ".cache"+playwright, "Library/Caches"+playwright)
	candidates = append(candidates, "chromium", "chromium-browser", "google-chrome",
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome")
	for _, name := range candidates {
		if _, err := exec.LookPath(name); err == nil {
			return shell.Quote(name)
		}
	}
	return ""
}
