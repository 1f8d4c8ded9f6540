require "rails"
require "active_record/railtie"

module Billing
  class Application < Rails::Application
    config.root = File.expand_path("..", __dir__)
    config.eager_load = false
    config.logger = Logger.new(nil)
  end
end
