//go:build unix

package e2e

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	awssim "pooldeck/backend/providers/eks/sim"
	"pooldeck/backend/sim"
)

// withMFA gives a machine two sources that share a profile with mfa_serial, and one that has none.
func withMFA(t *testing.T) (m *machine, config string) {
	m = newMachine(t)
	cloud := awssim.New(sim.Options{})
	server := httptest.NewServer(cloud)
	t.Cleanup(server.Close)
	login, err := cloud.WriteLogin(m.home)
	m.check(err)
	text := "sources:\n"
	for name, profile := range map[string]string{"one": awssim.MFAProfile, "two": awssim.MFAProfile, "plain": "sandbox"} {
		text += fmt.Sprintf("- {name: %s, type: eks, profile: %s, credentialsFile: %q, endpoint: %q, regions: [%s], cloudOnly: true}\n",
			name, profile, login, server.URL, strings.Join(cloud.Regions(), ","))
	}
	return m, m.write("config.yaml", text)
}

func TestACommandAsksForAnMFACode(t *testing.T) {
	m, config := withMFA(t)
	log := filepath.Join(m.home, "log")
	screen := m.open(binary, "--config", config, "--log-file", log, "clusters", "cluster:shop")
	screen.see("Code .hidden")
	screen.press(awssim.MFACode(time.Now().Add(-time.Hour))+"\r", `refused the code.*\s+Code`)
	code := awssim.MFACode(time.Now())
	screen.press(code+"\r", "two")
	screen.wantExit(0)
	logged, err := os.ReadFile(log)
	m.check(err)
	if strings.Contains(screen.text()+string(logged), code) {
		t.Errorf("the code was shown:\n%s\n%s", screen.text(), logged)
	}

	m.open(binary, "--config", config, "clusters", "source:plain").wantExit(0)

	screen = m.open(binary, "--config", config, "clusters", "cluster:shop")
	screen.see("Code .hidden")
	screen.press("\r", "Not read: .* needs an MFA")
	screen.wantExit(3)

	screen = m.open("sh", "-c", `"$@"; stty -a | grep -o '.echo '; read word`, "sh", binary, "--config", config, "suspend", "--yes", "--cluster", "one/shop")
	screen.see("Code .hidden")
	screen.press("\x03", "^ echo")

	script := m.command(binary, "--config", config, "clusters")
	if output, _ := script.CombinedOutput(); script.ProcessState.ExitCode() != 3 || !strings.Contains(string(output), "run pooldeck in a terminal") {
		t.Errorf("without a terminal: %v\n%s", script.ProcessState, output)
	}
}

func TestALoginProgramPromptsInCommandsAndNotOverTheConsole(t *testing.T) {
	for cloud, profile := range map[string]string{
		"eks": "[p]\ncredential_process = sh %s\n",
		"ack": `{"profiles":[{"name":"p","mode":"External","process_command":"sh %s"}]}`,
	} {
		m := newMachine(t)
		login := m.write("login", fmt.Sprintf(profile, m.write("ask", "printf 'Passphrase: ' >/dev/tty && read word </dev/tty\nexit 1\n")))
		config := m.write("config.yaml", fmt.Sprintf("sources: [{name: s, type: %s, profile: p, credentialsFile: %q, regions: [eu-west-1], endpoint: 'http://127.0.0.1:1'}]", cloud, login))

		console := m.open(binary, "--config", config)
		console.see("login needed")
		if strings.Contains(console.text(), "Passphrase") {
			t.Errorf("%s prompted over the console:\n%s", cloud, console.text())
		}
		command := m.open(binary, "--config", config, "pools")
		command.see("Passphrase")
		command.press("\r", `exit\s+status\s+1`)
	}
}
