package cli

import (
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"

	"pooldeck/internal/sandbox"
)

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")
	exitComment  = regexp.MustCompile(`\s+# exits (\d)$`)
)

// The page's console blocks are run in order. Each line under a command must be in its output, where … stands for anything.
func TestTheWeekInTheDocsCanBeReplayed(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/on-call.md")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	clouds, err := sandbox.Start(dir+"/clouds", sandbox.Options{Notify: true})
	if err != nil {
		t.Fatal(err)
	}
	defer clouds.Close()
	environment := []string{"HOME=" + dir + "/home", "POOLDECK_CONFIG=" + clouds.Config.Path, sandbox.WebhookVariable + "=" + clouds.Chat.URL, "GORACE=atexit_sleep_ms=0"}
	if time.Now().UTC().Hour() == 7 {
		environment = append(environment, "TZ=Asia/Tokyo") // so that 08:00 does not come while this runs
	} else {
		environment = append(environment, "TZ=UTC")
	}

	var command, output string
	ran := 0
	for _, block := range consoleBlock.FindAllStringSubmatch(string(page), -1) {
		for line := range strings.Lines(block[1]) {
			if typed, ok := strings.CutPrefix(strings.TrimSpace(line), "$ "); ok {
				command, output = typed, replay(t, typed, dir, environment)
				ran++
				continue
			}
			wanted := strings.ReplaceAll(regexp.QuoteMeta(strings.Join(strings.Fields(line), " ")), "…", ".*")
			if !regexp.MustCompile(strings.ReplaceAll(wanted, " ", " +")).MatchString(output) {
				t.Errorf("%s\ndoes not print: %sIt prints:\n%s", command, line, output)
			}
		}
	}
	if ran < 10 {
		t.Fatalf("the page has only %d commands", ran)
	}
	// The clone, the scale, the suspend, the new time, the due resume, the last resume and its undo.
	if posts := clouds.Chat.Posts(); len(posts) != 7 || !strings.Contains(posts[2].Text, "weekend") {
		t.Errorf("the chat got %d posts: %v", len(posts), posts)
	}
}

// replay runs one command line, which may begin with variables, and checks its exit code.
func replay(t *testing.T, typed, dir string, environment []string) string {
	t.Helper()
	wantedCode := "0"
	if comment := exitComment.FindStringSubmatch(typed); comment != nil {
		typed, wantedCode = strings.TrimSuffix(typed, comment[0]), comment[1]
	}
	words, err := shellquote.Split(strings.ReplaceAll(typed, "$PWD", dir))
	if err != nil {
		t.Fatal(err)
	}
	for strings.Contains(words[0], "=") {
		environment, words = append(environment, words[0]), words[1:]
	}
	if words[0] == "sleep" {
		seconds, _ := strconv.Atoi(words[1])
		time.Sleep(time.Duration(seconds) * time.Second)
		return ""
	}
	command := exec.CommandContext(t.Context(), words[0], words[1:]...)
	command.Dir, command.Env = dir, environment
	output, err := command.CombinedOutput()
	if code := strconv.Itoa(command.ProcessState.ExitCode()); code != wantedCode {
		t.Fatalf("%s\nexits %s (%v), want %s:\n%s", typed, code, err, wantedCode, output)
	}
	return string(output)
}
