package config

import (
	"strings"
	"testing"
)

func TestNotify(t *testing.T) {
	if config, err := load(t, "Notify:\r\n  urlenv: ' POOLDECK_WEBHOOK '\r\n"); err != nil || config.Notify.URLEnv != "POOLDECK_WEBHOOK" {
		t.Errorf("got %v, %v", config.Notify, err)
	}
	const url = "https://hooks.example/services/SECRET"
	for _, value := range []string{url, "{urlEnv: " + url + "}", "{url: " + url + "}", "{" + url + "}", "[" + url + "]", "{urlEnv: $SECRET}", "{}", ""} {
		_, err := load(t, "notify: "+value)
		if err == nil || strings.Contains(err.Error(), "SECRET") || strings.Contains(err.Error(), "hooks") || !strings.Contains(err.Error(), "notify: {urlEnv: POOLDECK_WEBHOOK}") {
			t.Errorf("%s: got %v", value, err)
		}
	}
}
