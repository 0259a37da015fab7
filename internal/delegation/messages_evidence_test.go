package delegation

import "testing"

func TestOnlyAClaimThatSaysSomethingIsPassedOn(t *testing.T) {
	for claim, want := range map[string]bool{
		"":                            true,
		"Done.":                       true,
		"Implemented as requested!":   false,
		"Not done.":                   false,
		"Done, but I left out (c).":   false,
		"All done except the README.": false,
		"完了しましたが、(c) は省きました。": false,
	} {
		if got := saysOnlyDone(claim); got != want {
			t.Errorf("saysOnlyDone(%q) = %v, want %v", claim, got, want)
		}
	}
}
