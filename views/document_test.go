package views

import (
	"strings"
	"testing"

	"github.com/charmbracelet/colorprofile"

	"pooldeck/backend"
)

func TestSearchFindsTextHoweverItIsWrapped(t *testing.T) {
	f := &fixture{env: newEnv(44, 32, colorprofile.TrueColor)}
	const arn = "arn:aws:eks:eu-west-1:111122223333:nodegroup/shop/web/0a1b2c3d-4e5f"
	text := "status:\n  arn: " + arn + "\n\n  message: the Instances failed to\tjoin the cluster in time\n    and were removed\nagain: " + arn + "\n"
	for wanted, count := range map[string]int{arn: 2, "instances failed to join the cluster": 1, "in time and were": 1, " arn: arn": 1, "no tags": 1, "joined": 0} {
		d := NewDocument("Document", backend.Ref{})
		f.env.Width = 44
		f.tell(d, DocumentRead{Text: text, Omitted: []string{"no tags"}}, "/", f.paste(wanted), "\r")
		for _, width := range []int{44, 40, 60, 140} {
			f.env.Width = width
			screen := f.tell(d).View()
			if missed := strings.Contains(screen[len(screen)-2].String(), "no match"); missed != (count == 0) {
				t.Fatalf("%q at %d: no match is %t", wanted, width, missed)
			}
			for _, step := range []string{"n", "N"} {
				visited := map[int]bool{}
				for range count {
					if line := folded(d.page.Lines[d.found-1].String()); !strings.Contains(line, strings.TrimSpace(wanted)[:2]) {
						t.Errorf("%q at %d: the match is on %q", wanted, width, line)
					}
					visited[d.found] = true
					f.tell(d, step)
				}
				if len(visited) != count {
					t.Errorf("%q at %d: %s goes to %v", wanted, width, step, visited)
				}
			}
		}
	}
}
