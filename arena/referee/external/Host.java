import java.io.*;
import java.lang.reflect.InvocationTargetException;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.regex.Pattern;

/** Runs a CodinGame referee on stdin and stdout, for many games. A zero byte on stdin starts each game. */
public class Host {
    private static final Pattern LIBRARY = Pattern.compile(
        "(java|javax|jakarta|jdk|sun|com\\.sun|com\\.google|org\\.(apache|aopalliance|slf4j|w3c|xml)|kotlin|scala)\\.");
    private static final Map<String, Optional<byte[]>> classFiles = new HashMap<>();

    /** Loads the game's classes again for each game, because referees keep state in static fields. */
    private static class GameLoader extends ClassLoader {
        GameLoader() {
            super(ClassLoader.getSystemClassLoader());
        }

        @Override
        protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            Class<?> loaded = findLoadedClass(name);
            if (loaded != null) return loaded;
            Optional<byte[]> code = classFiles.computeIfAbsent(name, Host::readGameClass);
            return code.isPresent() ? defineClass(name, code.get(), 0, code.get().length) : super.loadClass(name, resolve);
        }
    }

    private static Optional<byte[]> readGameClass(String name) {
        if (LIBRARY.matcher(name).lookingAt()) return Optional.empty();
        try (InputStream file = ClassLoader.getSystemResourceAsStream(name.replace('.', '/') + ".class")) {
            return Optional.ofNullable(file == null ? null : file.readAllBytes());
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    public static void main(String[] arguments) throws Throwable {
        OutputStream buffer = new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), 1 << 16);
        PrintStream out = new PrintStream(buffer, false, StandardCharsets.UTF_8);
        // The referee's output is buffered, and flushed when the referee next waits for input.
        InputStream in = new FilterInputStream(System.in) {
            @Override
            public int read() throws IOException {
                out.flush();
                return super.read();
            }

            @Override
            public int read(byte[] target, int offset, int length) throws IOException {
                out.flush();
                return super.read(target, offset, length);
            }

            @Override
            public void close() {}
        };
        System.setOut(new PrintStream(OutputStream.nullOutputStream()));
        System.setIn(InputStream.nullInputStream());
        try {
            for (int next = in.read(); next >= 0; next = in.read()) {
                if (next != 0) continue;  // The referee may have left the last request of a game unread.
                GameLoader loader = new GameLoader();
                Thread.currentThread().setContextClassLoader(loader);
                Class<?> referee = loader.loadClass("com.codingame.gameengine.core.RefereeMain");
                referee.getMethod("start", InputStream.class, PrintStream.class).invoke(null, in, out);
            }
        } catch (InvocationTargetException error) {
            throw error.getCause();
        } finally {
            out.flush();
        }
    }
}
