import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.catalog.DataTypeFactory;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.flink.table.types.inference.TypeInference;
import org.apache.flink.table.types.inference.TypeStrategies;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;

/**
 * Answers each line of JSON with a line. A request has "tables" and "functions", and either a
 * "query", whose "columns" are the answer, or an "insert" to plan. Or else it has "run", a list of
 * requests with an "insert" each. Where Flink objects, the answer has a "stage" and a "refusal".
 */
@SuppressWarnings("deprecation") // Flink 1.18 has only the older way to list an object's fields.
public class Deployer {
  /** Stands for a user's function: it takes any arguments, and has the declared type. */
  public static class Declared extends ScalarFunction {
    private static final long serialVersionUID = 1;
    private final String type;

    public Declared(String type) {
      this.type = type;
    }

    public Object eval(Object... arguments) {
      return null;
    }

    @Override
    public TypeInference getTypeInference(DataTypeFactory types) {
      var output = TypeStrategies.explicit(types.createDataType(type));
      return TypeInference.newBuilder().outputTypeStrategy(output).build();
    }
  }

  private final TableEnvironment flink = environment();
  // The statement that made each table that exists.
  private final Map<String, String> created = new HashMap<>();
  private final List<String> functions = new ArrayList<>();
  private String stage;
  private int databases;

  public static void main(String[] arguments) throws Exception {
    var answers = System.out;
    System.setOut(System.err);
    var json = new ObjectMapper();
    var deployer = new Deployer();
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      answers.writeBytes(json.writeValueAsBytes(deployer.answer(json.readTree(line))));
      answers.println();
    }
    System.exit(0);
  }

  private static TableEnvironment environment() {
    var settings = new Configuration();
    for (String key :
        List.of(
            "rest.address",
            "rest.bind-address",
            "jobmanager.rpc.address",
            "jobmanager.bind-host",
            "taskmanager.host",
            "taskmanager.bind-host")) {
      settings.setString(key, "127.0.0.1");
    }
    settings.setString("rest.bind-port", "0");
    settings.setString("parallelism.default", "1");
    settings.setString("heartbeat.timeout", "10 min");
    settings.setString("pekko.ask.timeout", "5 min");
    settings.setString("taskmanager.memory.network.min", "256m");
    settings.setString("taskmanager.memory.network.max", "256m");
    return TableEnvironment.create(
        EnvironmentSettings.newInstance().inStreamingMode().withConfiguration(settings).build());
  }

  private Map<String, Object> answer(JsonNode request) {
    try {
      if (request.has("run")) {
        run(request.get("run"));
        return Map.of();
      }
      define(request);
      if (request.has("insert")) {
        stage = "insert";
        flink.explainSql(request.get("insert").asText());
        return Map.of();
      }
      stage = "query";
      List<Object> columns = new ArrayList<>();
      for (var each : flink.sqlQuery(request.get("query").asText()).getResolvedSchema().getColumns()) {
        columns.add(List.of(each.getName(), text(each.getDataType().getLogicalType())));
      }
      return Map.of("columns", columns);
    } catch (Exception | AssertionError | StackOverflowError objection) {
      return Map.of("stage", stage, "refusal", causes(objection));
    }
  }

  /** Runs the statements as one job, which takes far less time than a job for each. */
  private void run(JsonNode requests) throws Exception {
    var statements = flink.createStatementSet();
    for (JsonNode request : requests) {
      // The optimizer takes tables of one name for one table, so each job has its own database.
      String database = "job" + databases++;
      flink.executeSql("CREATE DATABASE " + database);
      flink.useDatabase(database);
      created.clear();
      define(request);
      stage = "insert";
      statements.addInsertSql(request.get("insert").asText());
    }
    stage = "run";
    statements.execute().await(10, TimeUnit.MINUTES);
  }

  /** Leaves exactly the request's tables and functions defined. */
  private void define(JsonNode request) throws Exception {
    stage = "tables";
    functions.forEach(flink::dropTemporarySystemFunction);
    functions.clear();
    each(
        request.path("functions"),
        (name, type) -> {
          flink.createTemporarySystemFunction(name, new Declared(type));
          functions.add(name);
        });
    var catalog = flink.getCatalog(flink.getCurrentCatalog()).orElseThrow();
    JsonNode tables = request.get("tables");
    created.entrySet().removeIf(old -> !old.getValue().equals(tables.path(old.getKey()).asText()));
    for (String name : catalog.listTables(flink.getCurrentDatabase())) {
      if (!created.containsKey(name)) {
        catalog.dropTable(new ObjectPath(flink.getCurrentDatabase(), name), false);
      }
    }
    each(
        tables,
        (name, statement) -> {
          if (!created.containsKey(name)) {
            flink.executeSql(statement);
            created.put(name, statement);
          }
        });
  }

  private static void each(JsonNode object, BiConsumer<String, String> action) {
    object.fields().forEachRemaining(f -> action.accept(f.getKey(), f.getValue().asText()));
  }

  /** Prints a type for a table's column, which may be null and is no time attribute. */
  private static String text(LogicalType type) {
    return type.is(LogicalTypeFamily.CHARACTER_STRING)
        ? "STRING"
        : type.asSerializableString().replace(" NOT NULL", "").replace("VARCHAR(2147483647)", "STRING");
  }

  /** The first line of each cause's message. The rest lists plans, options or expected tokens. */
  private static String causes(Throwable objection) {
    List<String> lines = new ArrayList<>();
    for (Throwable each = objection; each != null; each = each.getCause()) {
      String line = String.valueOf(each.getMessage()).lines().findFirst().orElse("");
      if (lines.stream().noneMatch(earlier -> earlier.contains(line))) {
        lines.add(each.getMessage() == null ? each.toString() : line);
      }
    }
    return String.join("\n", lines);
  }
}
