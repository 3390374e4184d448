import java.util.*;

/** A JSON value in one of Arena's messages. A missing key or index gives an empty value, so calls can be chained. */
public final class Json {
    private static final Json NOTHING = parse("null");
    private final String line;
    private final int start;
    private int end;
    private String text = "";
    private List<Json> items = List.of();
    private Map<String, Json> entries = Map.of();

    public static Json parse(String line) { return new Json(line, 0); }

    public Json get(String key) { return entries.getOrDefault(key, NOTHING); }
    public Json at(int index) { return 0 <= index && index < items.size() ? items.get(index) : NOTHING; }
    public List<Json> list() { return items; }
    public Map<String, Json> map() { return entries; }
    public String text() { return text; }
    public boolean isTrue() { return line.charAt(start) == 't'; }
    public boolean isNull() { return line.charAt(start) == 'n'; }
    public double number() { return "-0123456789".indexOf(line.charAt(start)) < 0 ? 0 : Double.parseDouble(toString()); }

    /** Return this value as JSON text. */
    @Override public String toString() { return line.substring(start, end); }

    private Json(String line, int from) {
        this.line = line;
        end = from;
        char first = peek();
        start = end++;
        if (first == '"') {
            readText();
        } else if (first == '[') {
            for (items = new ArrayList<>(); peek() != ']'; ) items.add(next());
            end++;
        } else if (first == '{') {
            for (entries = new LinkedHashMap<>(); peek() != '}'; ) entries.put(next().text, next());
            end++;
        } else {
            while (end < line.length() && " ,]}".indexOf(line.charAt(end)) < 0) end++;
        }
    }

    /** Skip to the next token and return its first character. Arena's JSON is valid, so "," and ":" count as spaces. */
    private char peek() {
        while (" ,:".indexOf(line.charAt(end)) >= 0) end++;
        return line.charAt(end);
    }

    private Json next() {
        Json item = new Json(line, end);
        end = item.end;
        return item;
    }

    private void readText() {
        var read = new StringBuilder();
        for (char next; (next = line.charAt(end++)) != '"'; read.append(next)) {
            if (next != '\\') continue;
            next = line.charAt(end++);
            int known = "bfnrt".indexOf(next);
            if (next == 'u') next = (char) Integer.parseInt(line.substring(end, end += 4), 16);
            else if (known >= 0) next = "\b\f\n\r\t".charAt(known);
        }
        text = read.toString();
    }
}
