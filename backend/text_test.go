package backend

import "testing"

func TestPrintable(t *testing.T) {
	for text, want := range map[string]string{
		"web 节点":              "web 节点",
		"a\tb\r\nc":           "a b  c",
		"\x1b]52;c;x\x07":     "\ufffd]52;c;x\ufffd",
		"\u009b2J\x9b\x7f":    "\ufffd2J\ufffd\ufffd",
		"prod\u202eved\u2066": "prod\ufffdved\ufffd",
	} {
		if got := Printable(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	if got := PrintableLines("a\r\n\x1bb"); got != "a\n\ufffdb" {
		t.Errorf("got %q", got)
	}
}

func TestWordsAgreeWithTheirNumber(t *testing.T) {
	for n, want := range []string{"0 nodes are", "1 node is", "2 nodes are"} {
		if got := Counted(n, "node") + Plural(n, " is", " are"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
