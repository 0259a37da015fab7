//go:build !darwin

package furnish

import "os"

// clone is not needed on Linux, where io.Copy shares blocks.
func clone(*os.File, *os.Root, string) bool { return false }
