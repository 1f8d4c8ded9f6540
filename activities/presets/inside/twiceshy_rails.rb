# Runs inside `rails`, before the application loads, and tells the preset what the Python files here tell it.
# Ahead of this text, the preset defines TWICESHY: its settings, and the queries that all the tools share.

require "digest"
require "json"
require "ripper"

module Twiceshy
  SETTINGS = JSON.parse(TWICESHY)
  ALLOWED = SETTINGS["only"].split
  IS_REHEARSAL = !(ALLOWED - ["any"]).empty?
  DIALECTS = { "PG" => "postgresql", "SQLite3" => "sqlite", "Mysql2" => "mysql", "Trilogy" => "mysql" }.freeze
  READS = /\A\s*(select|show|pragma|describe|explain|set|begin|commit|rollback|savepoint|release)\b[^;]*;?\s*\z/i
  ROLLS_BACK = /(^|;)\s*(rollback|abort)\b(?![^;]*\bto\b)/i

  class << self
    attr_accessor :watch

    def tell(news, name = "")
      STDERR.write("twiceshy-watch #{news} #{name}\n")
    end

    # No `rescue` in the project's code can swallow this.
    def stop(why)
      STDERR.write("\ntwiceshy stopped the rehearsal: #{why}\n")
      exit!(1)
    end

    def pool
      ActiveRecord::Base.connection_pool
    end

    def connection
      pool.respond_to?(:lease_connection) ? pool.lease_connection : pool.connection
    end

    def context
      (pool.respond_to?(:migration_context) ? pool : connection).migration_context
    end

    def dialect(driver)
      DIALECTS[driver.class.name[/\w+/]]
    end

    # Below Active Record, so that nothing is logged, cached or watched.
    def ask(driver, sql)
      case driver.class.name[/\w+/]
      when "PG" then driver.exec(sql).values
      when "SQLite3" then driver.prepare(sql) { |statement| Enumerator.produce { statement.step }.take_while(&:itself) }
      when "Mysql2" then driver.query(sql, as: :array).to_a
      else driver.query(sql).to_a
      end
    end

    def survey
      rows = context.get_all_versions.map(&:to_s)
      driver = connection.raw_connection
      Guard.require_checked(driver)
      found = { rows: rows, files: context.migrations.map { |file| described(file, rows) } }
      found[:outlook] = outlook(driver) if SETTINGS["outlook"]
      tell("watching")
      tell("survey", JSON.generate(found, max_nesting: false))
    end

    def migrate
      %w[VERSION SCOPE].each { |name| ENV.delete(name) } # with a VERSION, db:migrate goes down to it
      [ActiveRecord, ActiveRecord::Base].find { |owner| owner.respond_to?(:dump_schema_after_migration=) }
                                        .dump_schema_after_migration = false
      context.open # makes schema_migrations. Without it, Rails 8 loads schema.rb, which drops the tables that it names
      ActiveRecord::Migrator.prepend(Migrator)
      ActiveSupport::Notifications.subscribe("sql.active_record", Statements)
      notice_programs
      databases = ActiveRecord::Base.configurations.configs_for(env_name: pool.db_config.env_name)
      Rake::Task[databases.many? ? "db:migrate:#{pool.db_config.name}" : "db:migrate"].invoke
    end

    def reverse
      SETTINGS["reverse"].each { |version| context.run(:down, version.to_i) }
    end

    private

    def described(file, rows)
      source = File.read(file.filename, encoding: "bom|utf-8")
      found = { version: file.version.to_s, title: file.name, checksum: Digest::SHA256.hexdigest(source)[0, 16] }
      return found if rows.include?(found[:version]) && !SETTINGS["reads_all"]

      found.merge(tree: Ripper.sexp(source.scrub) || [], path: file.filename, source: source.scrub)
    end

    def outlook(driver)
      found = { dialect: dialect(driver) || connection.adapter_name }
      found[:dialect] == "postgresql" ? found.merge(JSON.parse(ask(driver, SETTINGS["obstacles"])[0][0])) : found
    rescue StandardError => e
      found.merge(problem: e.class.name)
    end

    def notice_programs
      starts = %i[system spawn exec `]
      { Object => starts, Kernel.singleton_class => starts, Process.singleton_class => %i[spawn exec],
        IO.singleton_class => %i[popen] }.each do |owner, names|
        noticing = Module.new
        names.each do |name|
          noticing.define_method(name) do |*arguments, &block|
            Twiceshy.watch&.started_a_program
            super(*arguments, &block)
          end
          noticing.send(:ruby2_keywords, name)
          noticing.send(:private, name) if owner == Object
        end
        owner.prepend(noticing)
      end
    end
  end

  # In a rehearsal, ends the process before it can use a connection to any database but the copy.
  module Guard
    @checked = ObjectSpace::WeakMap.new
    @names = %w[character default collate] # MySQL's ALTER DATABASE may name none

    class << self
      def install
        loaded("pg") do
          PG::Connection.singleton_class.prepend(Module.new do
            %i[new connect open async_connect sync_connect].each do |name|
              define_method(name) do |*arguments, &block|
                driver = Guard.opened(super(*arguments, &nil))
                block ? Guard.closing(driver, &block) : driver
              end
            end
          end)
        end
        loaded("sqlite3") { check_after_initialize(SQLite3::Database) }
        loaded("mysql2") { check_after_initialize(Mysql2::Client) }
        loaded("trilogy") { check_after_initialize(Trilogy) }
      end

      def opened(driver)
        Twiceshy.watch&.escape
        check(driver) unless ALLOWED.empty? || @checked.key?(driver)
        driver
      end

      def closing(driver)
        yield driver
      ensure
        driver.close
      end

      def require_checked(driver)
        return if !IS_REHEARSAL || @checked.key?(driver)

        Twiceshy.stop("a connection of #{driver.class} could not show that it leads to the copy")
      end

      def before_statement(sql)
        return unless IS_REHEARSAL

        found = sql[Regexp.new(SETTINGS["leaves"])] || sql[/(^|;)\s*\K(attach(?!\s+partition)|vacuum\b[^;]*\binto)\b/i]
        Twiceshy.stop("a statement uses `#{found}`, which reaches beyond the copy") if found
        return if sql.match?(/current_database/i)

        named = sql.scan(Regexp.new(SETTINGS["names"])).flatten
        other = named.find { |name| !@names.include?(name.delete('"`').downcase) }
        Twiceshy.stop("a statement would change the database #{other}, which is not the copy") if other
      end

      private

      def loaded(library)
        require library
      rescue LoadError
        nil
      else
        yield
      end

      def check_after_initialize(driver_class)
        driver_class.prepend(Module.new do
          define_method(:initialize) do |*arguments, &block|
            next super(*arguments) { |driver| block.call(Guard.opened(driver)) } if block

            super(*arguments)
            Guard.opened(self)
          end
          ruby2_keywords :initialize
        end)
      end

      def check(driver)
        dialect = Twiceshy.dialect(driver)
        row = Twiceshy.ask(driver, SETTINGS["markers"][dialect])[0]
        @checked[driver] = true
        if dialect == "sqlite"
          file = Twiceshy.ask(driver, "PRAGMA database_list")[0][2]
          admit(file, File.stat(file).then { |found| "#{found.dev} #{found.ino}" }, row[0]) unless file.empty?
        else
          admit(row[0], "#{row[0]} #{row[1]}", row[2])
        end
      rescue StandardError => e
        Twiceshy.stop("a connection could not show that it leads to the copy (#{e.class})") if IS_REHEARSAL
      end

      def admit(name, place, markers)
        identity = Digest::SHA256.hexdigest(place)[0, 16]
        if IS_REHEARSAL && ([identity, *markers.to_s.split] & ALLOWED).empty?
          Twiceshy.stop("a connection was opened to the database #{name}, which is not the copy")
        end
        @names << name.to_s.downcase
        Twiceshy.tell("reached", identity)
      end
    end
  end

  module Statements
    def self.start(_name, _id, payload)
      sql = payload[:sql].to_s.scrub
      Guard.before_statement(sql)
      Twiceshy.watch&.before_statement(payload[:connection], sql)
    end

    def self.finish(*); end
  end

  module Migrator
    private

    def ddl_transaction(migration)
      driver = Twiceshy.connection.raw_connection
      Guard.require_checked(driver)
      kind = { "postgresql" => PostgreSQL, "sqlite" => SQLite, "mysql" => MySQL }.fetch(Twiceshy.dialect(driver), Watch)
      watch = kind.new(migration.version.to_s, driver, use_transaction?(migration))
      watch.judging { super(migration) { watch.running { yield } } }
    end

    def record_version_state_after_migrating(*)
      Twiceshy.watch&.verify
      super
    end
  end

  # One migration. It is settled once it is recorded, or shown to have left nothing behind.
  # Of a database that is not understood, nothing can be shown.
  class Watch
    def initialize(name, driver, is_atomic)
      @name = name
      @driver = driver
      @is_atomic = is_atomic
      @connection = Twiceshy.connection
      @escaped = false
    end

    # Around the migration's transaction.
    def judging
      @meter = Meter.new(@name, @driver, @is_atomic) if IS_REHEARSAL
      Twiceshy.tell("began", @name)
      earlier = trap("TERM") { give_up }
      result = yield
      Twiceshy.tell("settled", @name)
      @meter&.report
      result
    rescue Exception => e
      judge(e)
      raise e
    ensure
      trap("TERM", earlier) if earlier
    end

    # Around its own code and its record.
    def running
      start
      Twiceshy.watch = self
      yield.tap { @meter&.look }
    ensure
      Twiceshy.watch = nil
      finish
    end

    def before_statement(connection, sql)
      connection.equal?(@connection) ? notice(sql) : (escape unless sql.match?(READS))
    end

    # What a migration does through a connection or a program of its own cannot be seen.
    def escape
      @escaped = true
    end

    def started_a_program
      Twiceshy.stop("#{@name} starts a program, and nothing shows that this would reach only the copy") if IS_REHEARSAL
      escape
    end

    def verify; end

    private

    def start; end
    def notice(_sql); end
    def finish; end
    def end_on_server; end

    def left_nothing?
      false
    end

    def gave_way?(_error)
      false
    end

    def ask(sql)
      Twiceshy.ask(@driver, sql)
    end

    def judge(error)
      return if @escaped || !left_nothing?

      Twiceshy.tell("settled", @name)
      Twiceshy.tell("blocked", @name) if gave_way?(error)
    rescue StandardError
      nil # it stays in doubt
    end

    # A server goes on with a statement after its client has gone. Only a thread may take a lock in a trap.
    def give_up
      trap("TERM", "IGNORE")
      Twiceshy.watch = nil
      Thread.new { end_on_server }.join(2)
      raise SignalException, "TERM"
    end
  end

  # The server is asked what became of the transaction in which the migration began.
  class PostgreSQL < Watch
    def initialize(*)
      super
      @about_indexes = []
      ask("SELECT set_config(name, '500', false) FROM pg_settings WHERE name = 'client_connection_check_interval' " \
          "AND setting = '0' AND version() ~* 'linux'") # so that the server itself notices a client that was killed
    end

    def escape
      super
      ask("SET LOCAL lock_timeout = 0") if @is_bounded && open? # it could not be tried again, so let it wait
      @is_bounded = false
    end

    # A failed concurrent build leaves an invalid index, which `if_not_exists` then takes for a finished one.
    def verify
      ask("SELECT relname::text, indexrelid::regclass::text FROM pg_index JOIN pg_class ON oid = indexrelid " \
          "WHERE NOT indisvalid AND relkind = 'i'").each do |name, quoted|
        next if @about_indexes.grep(/\b#{Regexp.escape(name)}\b/i).empty?

        raise "the index #{name} is invalid; run `DROP INDEX CONCURRENTLY #{quoted}` first"
      end
    end

    private

    def open?
      @driver.transaction_status == PG::PQTRANS_INTRANS
    end

    def start
      @has_left = !(@is_atomic && open?)
      @is_bounded = !@has_left && ask("SHOW lock_timeout")[0][0] == "0"
      ask("SET LOCAL lock_timeout = '#{SETTINGS['lock_wait']}'") if @is_bounded
    end

    def notice(sql)
      @about_indexes << sql if sql.match?(/\A\s*create\b.*\bindex\b/im)
      @is_bounded = false if sql.match?(/\A\s*set\b.*lock_timeout/i)
      look unless sql.match?(/\A\s*set\b/i) # SET TRANSACTION must come before any query
      @has_left ||= sql.match?(ROLLS_BACK)
    end

    def look
      @has_left ||= @driver.transaction_status == PG::PQTRANS_IDLE
      @id ||= ask("SELECT txid_current()")[0][0] if open?
    end

    def finish
      look
    rescue StandardError
      @has_left = true
    end

    def left_nothing?
      @has_left == false && !@id.nil? && ask("SELECT txid_status(#{@id})")[0][0] == "aborted"
    end

    def gave_way?(error)
      @is_bounded && !error.nil? && (error.is_a?(PG::LockNotAvailable) || gave_way?(error.cause))
    end

    # Unlike a process id, this reaches the right session through a pooler.
    def end_on_server
      @driver.cancel
    end
  end

  # The library reports each statement as it starts. A write lasts once no transaction holds it.
  class SQLite < Watch
    def initialize(*)
      super
      @wrote = false
      @has_committed = false
      @driver.trace { |sql| trace(sql.scrub) }
    end

    private

    def trace(sql)
      @has_committed ||= @wrote && !@driver.transaction_active?
      @wrote = !sql.match?(/\A\s*rollback\b(?![^;]*\bto\b)/i) && (@wrote || !sql.match?(READS))
    end

    def left_nothing?
      trace("SELECT")
      !@has_committed && !@driver.transaction_active?
    end
  end

  # A schema change commits, and some tables have no transactions. So any write that the server counted lasts.
  class MySQL < Watch
    HARMLESS = /\ACom_(select|show_|set_option|admin_|begin|commit|rollback|savepoint|release_|change_db)/

    def initialize(*)
      super
      @pool = Twiceshy.pool
      @id = ask("SELECT CONNECTION_ID()")[0][0]
      @at_first = count
      @statements = []
    end

    private

    def notice(sql)
      @statements = [*@statements.last(1), sql] if @statements.any? || !sql.match?(READS)
    end

    # One ALTER or CREATE that the server refused has changed nothing.
    def left_nothing?
      is_whole = @statements.one? && @statements[0].match?(/\A\s*(alter|create(?! or\b))\b[^;]*;?\s*\z/i)
      refused = is_whole && ask("SELECT @@error_count")[0][0].to_i.positive?
      count - @at_first <= (refused ? 1 : 0)
    end

    def end_on_server
      Twiceshy.ask(@pool.send(:new_connection).raw_connection, "KILL #{@id}")
    end

    def count
      ask("SHOW SESSION STATUS WHERE Variable_name REGEXP '^Com_'").sum { |name, n| name.match?(HARMLESS) ? 0 : n.to_i }
    end
  end

  # In a rehearsal, reads what the preset makes a migration's measurement of.
  class Meter
    def initialize(name, driver, is_atomic)
      @name = name
      @driver = driver
      @dialect = Twiceshy.dialect(driver)
      @before = columns
      if @dialect == "postgresql"
        @locks = []
        @query = SETTINGS["locks"].sub("{}", driver.backend_pid.to_s)
        sample unless is_atomic
      end
      @began = now
    end

    # Just before the commit, when the transaction still holds all its locks.
    def look
      @locks |= Twiceshy.ask(@driver, @query) if @locks && !@sampler
    end

    # Only the tables that were locked or changed are told of.
    def report
      seconds = (now - @began).round(3)
      @has_ended = true
      @sampler&.join
      after = columns
      keys = [*@locks, *(@before - after), *(after - @before)].to_h { |row| [row[0].to_s, true] }
      before, after = [@before, after].map { |rows| rows.select { |row| keys[row[0].to_s] } }
      Twiceshy.tell("observed", JSON.generate([@name, seconds, before, after, @locks, !@sampler.nil?]))
    end

    private

    def sample
      other = Twiceshy.pool.send(:new_connection).raw_connection
      @sampler = Thread.new do
        until @has_ended
          @locks |= Twiceshy.ask(other, @query)
          sleep 0.02
        end
      rescue StandardError
        @locks = nil
      ensure
        other.close
      end
    end

    def columns
      Twiceshy.ask(@driver, SETTINGS["columns"][@dialect]).map(&:to_a)
    end

    def now
      Process.clock_gettime(Process::CLOCK_MONOTONIC)
    end
  end
end

$stdout.sync = true
Twiceshy::Guard.install
%w[survey migrate reverse].each do |verb|
  Rake::Task.define_task("twiceshy:#{verb}" => "db:load_config") { Twiceshy.public_send(verb) }
end
