package backend

import (
	"encoding/json"
	"testing"
)

func TestMoneyIsWordedSoThatNoAmountLooksLikeNothing(t *testing.T) {
	for want, money := range map[string]Money{
		"$3.71": {3.7149, "USD"}, "$412": {412.4, "USD"}, "$0.042": {0.0416, "USD"}, "$0.00": {0, "USD"},
		"-$1.20": {-1.2, "USD"}, "12.50CNY": {12.5, "CNY"}, "$0.0004": {0.0004, "USD"}, "$100": {99.999, "USD"},
	} {
		if got := money.String(); got != want {
			t.Errorf("%v is %s, want %s", money.Amount, got, want)
		}
	}
	if got := Hourly(nil); got != Absent {
		t.Errorf("an unknown rate is %q", got)
	}
}

func TestNewMoneyHasNoNoise(t *testing.T) {
	rate, nothing := 0.1, 0.0
	text, _ := json.Marshal([]float64{NewMoney(3*rate, "USD").Amount, NewMoney(-nothing, "USD").Amount})
	if string(text) != "[0.3,0]" {
		t.Errorf("got %s", text)
	}
}

func TestTotalCost(t *testing.T) {
	dollars, yuan := &Money{1.5, "USD"}, &Money{10, "CNY"}
	for want, pools := range map[string][]*Pool{
		"":                                    {{UID: "a"}},
		"$3.00/h":                             {{Cost: dollars}, {Cost: dollars}},
		"$0.00/h":                             {{Cost: &Money{0, "USD"}}},
		"10.00CNY/h and $1.50/h (1 unpriced)": {{UID: "a", Cost: dollars}, {UID: "b", Cost: yuan}, {UID: "c"}},
		// A definition, the group that it defines, and that group through a second login.
		"$1.50/h":                 {{UID: "d", Manages: "a"}, {UID: "a", Cost: dollars}, {UID: "a", Cost: dollars}},
		"10.00CNY/h (1 unpriced)": {{UID: "a"}, {UID: "d", Manages: "a"}, {UID: "e", Manages: "b", Cost: yuan}},
	} {
		if got := TotalCost(pools).String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
