package e2e

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

// pngOfWidth returns a picture that its width tells from others.
func pngOfWidth(width int) string {
	var data bytes.Buffer
	if err := png.Encode(&data, image.NewGray(image.Rect(0, 0, width, 1))); err != nil {
		panic(err)
	}
	return data.String()
}

// timesSent counts the copies of such a picture in a request.
func timesSent(r *fakellm.Request, width int) int {
	return strings.Count(string(r.Body), base64.StdEncoding.EncodeToString([]byte(pngOfWidth(width))))
}

func TestAMockUpGoesToTheImplementerAndTheChecksImagesToTheReview(t *testing.T) {
	t.Parallel()
	files := greeter()
	for name, width := range map[string]int{"goodbye": 1, "hello": 2, "hello!": 3, "logo": 4, "stale": 5, "private": 6} {
		files["art/"+name+".png"] = pngOfWidth(width)
	}
	files["art/text.png"] = "no picture"
	files["check.sh"] = `cp "art/$(cat greeting.txt).png" "$BUNGYO_OUT/page.png"; cp art/logo.png art/text.png "$BUNGYO_OUT"
ln -s /etc/passwd "$BUNGYO_OUT/link.png"; grep -q hello greeting.txt`
	later := fakellm.Script(done, review("d1", finding("major", "high", "It lacks a mark.")), accept("d1"))
	w := newWorld(t, files, fakellm.Cast{
		Orchestrator: func(r *fakellm.Request) fakellm.Turn {
			if r.Turns > 0 {
				return later(r)
			}
			b := greetBrief()
			b.Files = append(b.Files, regexp.MustCompile(`out:attached-\w+\.png`).FindString(r.Seen))
			return implement(b)
		},
		Implementer: fakellm.Script(
			shell(`cp art/stale.png "$BUNGYO_OUT/own.png"; cp art/stale.png "$BUNGYO_OUT/page.png"`),
			read("out:own.png", "$BUNGYO_OUT/page.png", "art/text.png", "art/private.png", "out:../attached", "out:none.png"),
			replace("greeting.txt", "goodbye", "hello"), done,
			replace("greeting.txt", "hello", "hello!"), done,
		),
	})
	w.configure("hide = ['private.png']\n")
	w.At(w.Home).Write(testrepo.Files{"mock-up.png": pngOfWidth(7)})
	o := w.bungyo("run", "--json", "make it look like @~/mock-up.png").exits(0)
	w.holds("greeting.txt", "hello!\n")

	built := w.requests(implementer)
	if timesSent(built[0], 7) != 1 || timesSent(built[2], 5) != 2 || built[2].Images != 3 {
		t.Errorf("the implementer got %d and then %d images; want the mock-up, and then its own two", built[0].Images, built[2].Images)
	}
	contains(t, "what it read", built[2].Newest, "out:own.png is an image, shown at 5×1", "art/text.png: it is not a PNG",
		"art/private.png is hidden", "outside the repository", "out:none.png does not exist")

	first, second := w.requests(orchestrator)[1], w.requests(orchestrator)[2]
	if timesSent(first, 2) != 1 || timesSent(first, 4) != 1 || first.Images != 3 {
		t.Errorf("the first review has %d images; want the mock-up, the page as the work has it, and the logo", first.Images)
	}
	contains(t, "the first review", first.Newest, "out:page.png is attached", "out:text.png: it is not a PNG", "out:link.png leads to")
	contains(t, "the second review", second.Newest, "out:page.png is attached", "out:logo.png is as you saw it")
	if timesSent(second, 3) != 1 || timesSent(second, 4) > 1 || timesSent(second, 1)+timesSent(second, 5) > 0 {
		t.Error("the second review must have the new page, and nothing stale or repeated")
	}

	var page string
	for _, notice := range all[event.Notice](o) {
		page = regexp.MustCompile(`/\S+/page\.png`).FindString(notice.Text + " " + page)
	}
	if data, err := os.ReadFile(page); string(data) != pngOfWidth(3) {
		t.Errorf("the user was last given %q, which is not the final page: %v", page, err)
	}
	session := filepath.Dir(filepath.Dir(page))
	w.bungyo("sessions", "--delete", filepath.Base(session)).exits(0)
	if _, err := os.Stat(session); err == nil {
		t.Error("the images outlast their session")
	}
}

func TestTheOrchestratorReadsEachImageOnceAndAFewAtATime(t *testing.T) {
	t.Parallel()
	files := testrepo.Files{}
	var refs []string
	for i, name := range strings.Fields("a b c d e") {
		files[name+".png"] = pngOfWidth(i + 1)
		refs = append(refs, name+".png")
	}
	w := newWorld(t, files, fakellm.Cast{Orchestrator: fakellm.Script(
		read(refs...), shell(`cp e.png "$BUNGYO_OUT/shot.png"`), read("a.png", "out:shot.png"), done,
	)})
	w.run().exits(0)
	contains(t, "the first result", w.told(orchestrator, 1), "read these separately: e.png")
	contains(t, "the last", w.told(orchestrator, 3), "a.png is as you saw it")
	if last := w.requests(orchestrator)[3]; last.Images != 5 || timesSent(last, 5) != 1 {
		t.Errorf("it was sent %d images, want each of the five once", last.Images)
	}
}

func TestAnMCPToolsImageReachesTheModel(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), scouting(callThrough("docs", "draw", "{}")))
	w.withDocsServer()
	w.run("--allow-tools=docs", noScoutAhead).exits(0)
	for _, r := range w.server.Requests() {
		if timesSent(r, 9) == 1 && r.Images == 1 && strings.Contains(r.Newest, "An image is left out: it is not a PNG") {
			return
		}
	}
	t.Error("no model got the sound image, with a note of the broken one")
}

// screenshotCheck serves a page on the loopback, and has the browser take its picture.
const screenshotCheck = `python3 -u -m http.server 0 --bind 127.0.0.1 >"$TMPDIR/log" 2>&1 &
until port=$(grep -o 'port [0-9]*' "$TMPDIR/log"); do sleep 0.1; done
chromium --headless --no-sandbox --window-size=320,200 --screenshot="$BUNGYO_OUT/page.png" "http://127.0.0.1:${port#port }/page.html"
kill $!
grep -q 'GET /page.html' "$TMPDIR/log" && grep -q blue page.html`

func TestChromiumShowsTheReviewerALoopbackPage(t *testing.T) {
	t.Parallel()
	inEachTier(t, []string{"chromium", "python3"}, func(t *testing.T, tier string) {
		b := event.Brief{Spec: "Make it blue.", Writes: []string{"page.html"}, Acceptance: []event.Acceptance{{Command: "sh check.sh"}}}
		w := newWorld(t, testrepo.Files{"page.html": "<body bgcolor=red>\n", "check.sh": screenshotCheck}, fakellm.Cast{
			Orchestrator: fakellm.Script(implement(b), accept("d1")),
			Implementer:  fakellm.Script(replace("page.html", "<body bgcolor=red>", "<body bgcolor=blue>"), done),
		})
		w.run(tier).exits(0)
		sent := regexp.MustCompile(`"data":"(iVBOR[^"]+)"`).FindStringSubmatch(string(w.requests(orchestrator)[1].Body))
		if sent == nil {
			t.Fatalf("the review has no image: %s", w.told(orchestrator, 1))
		}
		shot, err := png.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(sent[1])))
		if err != nil {
			t.Fatal(err)
		}
		if red, _, blue, _ := shot.At(20, 20).RGBA(); red != 0 || blue == 0 {
			t.Errorf("the page is %v, want blue", shot.At(20, 20))
		}
	})
}

func TestCodexIsGivenABriefsImages(t *testing.T) {
	t.Parallel()
	files, b := greeter(), greetBrief()
	files["mock-up.png"] = pngOfWidth(3)
	b.Files = append(b.Files, "mock-up.png")
	w := newWorld(t, files, fakellm.Cast{Orchestrator: fakellm.Script(implement(b), accept("d1"))})
	c := w.installCodex(greets)
	w.run(useCodex, "--no-scout").exits(0)
	contains(t, "its arguments", c.given("args", 1), "--image=/", "image-0.png\n")
}
